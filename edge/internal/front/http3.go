package front

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"pipit/shared/ops"
)

const (
	// Past this many handshakes in flight, a client must first prove its address, which costs it a round trip.
	unprovenHandshakes = 256
	// Past this many it is refused, and a browser goes over TCP, where handshakes queue.
	maxHandshakes = 1024
	// closeGrace lets last answers arrive, and be sent again, before their connections are closed.
	closeGrace = time.Second
)

var errBusy = errors.New("too many connections or handshakes")

// handshakeEnded is the key, in a connection's context, of the function that counts the end of its handshake.
type handshakeEnded struct{}

// ServeHTTP3 serves until ctx ends, and then lets requests in flight finish.
//
// It takes no early data, which anyone on the path could replay to count a click twice or to spend one.
func (s *Server) ServeHTTP3(ctx context.Context, udp net.PacketConn) error {
	var handshakes atomic.Int64
	transport := &quic.Transport{
		Conn:                udp,
		VerifySourceAddress: func(net.Addr) bool { return handshakes.Load() >= unprovenHandshakes },
		ConnContext: func(ctx context.Context, _ *quic.ClientInfo) (context.Context, error) {
			if handshakes.Load() >= maxHandshakes || !s.Admit() {
				return nil, errBusy
			}
			handshakes.Add(1)
			ended := sync.OnceFunc(func() { handshakes.Add(-1) })
			context.AfterFunc(ctx, func() {
				ended()
				s.Leave()
			})
			return context.WithValue(ctx, handshakeEnded{}, ended), nil
		},
	}
	defer func() { _, _ = transport.Close(), udp.Close() }()
	listener, err := transport.Listen(http3.ConfigureTLSConfig(s.TLS), &quic.Config{
		MaxIdleTimeout: s.IdleTimeout, MaxIncomingStreams: maxStreams, MaxIncomingUniStreams: 16,
		InitialStreamReceiveWindow: 64 << 10, MaxStreamReceiveWindow: 64 << 10,
		InitialConnectionReceiveWindow: 128 << 10, MaxConnectionReceiveWindow: 128 << 10,
		DisablePathMTUDiscovery: true, // no answer is large enough to gain from it
	})
	if err != nil {
		return err
	}

	var requests atomic.Int64
	server := &http3.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			defer requests.Add(-1)
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.RequestTimeout))
			s.adapt(w, r)
		}),
		MaxHeaderBytes: ops.MaxHeaderBytes, ReadHeaderTimeout: s.RequestTimeout, IdleTimeout: s.IdleTimeout,
		ConnContext: func(ctx context.Context, conn *quic.Conn) context.Context {
			conn.Context().Value(handshakeEnded{}).(func())()
			return ctx
		},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ServeListener(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	// Shutdown waits for clients to close their connections, and a phone that has gone to sleep never does.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), ShutdownGrace)
	defer cancel()
	go func() {
		for requests.Load() > 0 && grace.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		time.AfterFunc(closeGrace, cancel)
	}()
	_ = listener.Close()
	_ = server.Shutdown(grace)
	return nil
}

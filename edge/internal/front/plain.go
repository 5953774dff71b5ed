package front

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/redirect"
	"pipit/shared/pace"
)

// ServePlainly serves with a goroutine for each connection until ctx ends, and then lets requests in flight
// finish. It works on any system. secure may be nil.
func (s *Server) ServePlainly(ctx context.Context, plain, secure net.Listener) error {
	server := NewHTTP1(func(ctx *fasthttp.RequestCtx) {
		s.Answer(ctx, redirect.Peer{Addr: addrOf(ctx.RemoteAddr()), Lane: uint32(ctx.ConnID()), Secure: ctx.IsTLS()})
	})
	server.ReadTimeout, server.WriteTimeout, server.IdleTimeout = s.RequestTimeout, s.RequestTimeout, s.IdleTimeout
	http1 := newHandover()
	go s.accept(ctx, plain, TooManyConnections, http1.put)
	if secure != nil {
		go s.accept(ctx, secure, "", func(conn net.Conn) { go s.handshake(ctx, conn, http1) })
	}
	go func() { _ = server.Serve(http1) }() // which ends only with its listener

	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), ShutdownGrace)
	defer cancel()
	_ = server.ShutdownWithContext(grace) // what outlasts the grace ends with the process
	return http1.Close()
}

// accept outlasts a lack of file descriptors, on which fasthttp would stop serving.
func (s *Server) accept(ctx context.Context, listener net.Listener, refusal string, serve func(net.Conn)) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	trouble := pace.Trouble{What: "accepting a connection"}
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		trouble.Note(err)
		switch {
		case err != nil:
			time.Sleep(20 * time.Millisecond)
		case s.Admit():
			serve(&admitted{Conn: s.ProxyProtocol.WithHeader(conn), leave: sync.OnceFunc(s.Leave)})
		default:
			_, _ = io.WriteString(conn, refusal) // an empty socket has room, so this cannot wait
			_ = conn.Close()
		}
	}
}

func (s *Server) handshake(ctx context.Context, conn net.Conn, http1 *handover) {
	ctx, cancel := context.WithTimeout(ctx, s.RequestTimeout)
	defer cancel()
	secure := s.NewTLS(conn)
	err := secure.HandshakeContext(ctx)
	switch passing := AsPassing(err); {
	case passing != nil:
		passing.Relay()
	case err != nil:
		_ = conn.Close()
	case WantsHTTP2(secure):
		s.ServeHTTP2(secure)
	default:
		http1.put(secure)
	}
}

// admitted is a connection that counts towards the limit until it is closed.
type admitted struct {
	net.Conn
	leave func()
}

func (c *admitted) Close() error {
	c.leave()
	return c.Conn.Close()
}

func addrOf(address net.Addr) netip.Addr {
	switch address := address.(type) {
	case *net.TCPAddr:
		return address.AddrPort().Addr().Unmap().WithZone("")
	case *net.UDPAddr: // which a PROXY header can name
		return address.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

package front

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/http"

	"pipit/shared/ops"
)

// maxStreams bounds the requests in flight on one connection of HTTP/2 or HTTP/3.
const maxStreams = 100

// Protocols lists what is offered in a TLS handshake over TCP. Of those that a client has too, the first wins.
// A connection with one request costs least over HTTP/1.1, and takes no more round trips.
func Protocols(preferHTTP2 bool) []string {
	if preferHTTP2 {
		return []string{"h2", "http/1.1"}
	}
	return []string{"http/1.1", "h2"}
}

// WantsHTTP2 reports what a finished handshake has agreed on.
func WantsHTTP2(conn *tls.Conn) bool { return conn.ConnectionState().NegotiatedProtocol == "h2" }

type http2Server struct {
	http.Server
	conns *handover
}

func newHTTP2Server(s *Server) *http2Server {
	return &http2Server{conns: newHandover(), Server: http.Server{
		Handler:     http.HandlerFunc(s.adapt),
		ReadTimeout: s.RequestTimeout, WriteTimeout: s.RequestTimeout, IdleTimeout: s.IdleTimeout,
		MaxHeaderBytes: ops.MaxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, WriteByteTimeout: s.RequestTimeout, MaxReadFrameSize: 16 << 10,
			MaxReceiveBufferPerConnection: 64 << 10, MaxReceiveBufferPerStream: 2 * maxBodyBytes,
		},
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}}
}

// ServeHTTP2 takes a connection over. It needs RunHTTP2.
func (s *Server) ServeHTTP2(conn *tls.Conn) { s.http2.conns.put(conn) }

// RunHTTP2 serves until ctx ends, and then lets requests in flight finish.
func (s *Server) RunHTTP2(ctx context.Context) error {
	go func() { _ = s.http2.Serve(s.http2.conns) }() // which ends only with its listener
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), ShutdownGrace)
	defer cancel()
	_ = s.http2.Shutdown(grace) // Close ends what outlasts the grace
	return s.http2.Close()
}

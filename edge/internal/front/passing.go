package front

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/pires/go-proxyproto"
)

// PassOn has TLS connections for one name go on to an address as they are, so that the edge needs no key for it
// and can read nothing. Call it once TLS is set, and before serving.
func (s *Server) PassOn(name, address string) {
	s.passTo = address
	s.TLS.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		o, ok := hello.Conn.(*opening)
		switch {
		case !ok: // QUIC, which control does not speak
		case strings.EqualFold(hello.ServerName, name):
			o.passes = true
			return nil, &Passing{server: s, conn: o.Conn, hello: *o.seen}
		default:
			o.forget()
		}
		return nil, nil
	}
}

// NewTLS begins TLS on a connection. If the handshake fails with a *Passing, nothing has been written.
func (s *Server) NewTLS(conn net.Conn) *tls.Conn {
	if s.passTo != "" {
		conn = &opening{Conn: conn, seen: hellos.Get().(*[]byte)}
	}
	return tls.Server(conn, s.TLS)
}

var hellos = sync.Pool{New: func() any { return new([]byte) }}

// opening keeps what is read of a connection until its name is known. crypto/tls bounds how much that is.
type opening struct {
	net.Conn
	seen   *[]byte
	passes bool
}

func (o *opening) Read(p []byte) (int, error) {
	n, err := o.Conn.Read(p)
	if o.seen != nil {
		*o.seen = append(*o.seen, p[:n]...)
	}
	return n, err
}

func (o *opening) Write(p []byte) (int, error) {
	if o.passes { // the alert of the handshake that was broken off
		return len(p), nil
	}
	return o.Conn.Write(p)
}

func (o *opening) forget() {
	*o.seen = (*o.seen)[:0]
	hellos.Put(o.seen)
	o.seen = nil
}

// Passing is a connection whose TLS ends elsewhere.
type Passing struct {
	server *Server
	conn   net.Conn
	hello  []byte
}

func (*Passing) Error() string { return "the connection is to be passed on" }

// AsPassing returns the Passing that ended a handshake, or nil.
func AsPassing(err error) *Passing {
	passing, _ := errors.AsType[*Passing](err)
	return passing
}

// Relay carries the connection, behind a PROXY header with the visitor's address, until the other end closes it.
// That end has the timeouts for a visitor who says nothing.
func (p *Passing) Relay() {
	defer func() { _ = p.conn.Close() }()
	onward, err := net.DialTimeout("tcp", p.server.passTo, p.server.RequestTimeout)
	if err != nil {
		slog.Debug("could not pass a connection on to the dashboard", "error", err)
		return
	}
	defer func() { _ = onward.Close() }()
	visitor := p.conn.RemoteAddr() // as both ends, which must be of one family
	if _, err := proxyproto.HeaderProxyFromAddrs(2, visitor, visitor).WriteTo(onward); err != nil {
		return
	}
	go func() {
		if _, err := onward.Write(p.hello); err == nil {
			_, _ = io.Copy(onward, p.conn)
		}
		_ = onward.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(timedWriter{p.conn, p.server.IdleTimeout}, onward)
}

// timedWriter gives up on a visitor who has stopped reading.
type timedWriter struct {
	conn    net.Conn
	timeout time.Duration
}

func (w timedWriter) Write(p []byte) (int, error) {
	_ = w.conn.SetWriteDeadline(time.Now().Add(w.timeout)) // a closed connection fails the write too
	return w.conn.Write(p)
}

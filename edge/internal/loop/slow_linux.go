package loop

import (
	"io"
	"net"
	"time"

	"github.com/valyala/fasthttp"

	"pipit/edge/internal/front"
)

// maxSpares is how many goroutines a loop keeps for later, with the stacks that they have grown.
const maxSpares = 256

// lend gives a connection to a goroutine that may wait. Any owner may call it.
func (l *loop) lend(x *exchange) {
	x.conn.allow(l.requestTicks)
	select {
	case l.spare <- x:
	default:
		go l.work(x)
	}
}

func (l *loop) work(x *exchange) {
	signal := make(chan struct{}, 1)
	for x != nil {
		c := x.conn
		c.signal.Store(&signal)
		for x.serveSlowly() && !x.serve(time.Now()) {
			c.allow(l.requestTicks)
		}

		x = nil
		if l.spareCount.Add(1) <= maxSpares {
			select {
			case x = <-l.spare:
			case <-l.ended:
			}
		}
		l.spareCount.Add(-1)
	}
}

// serveSlowly does what serve could not. It reports whether the caller still owns the connection.
func (x *exchange) serveSlowly() bool {
	c := x.conn
	c.mayWait = true
	if c.peer.Secure && c.tls == nil {
		return x.handshake()
	}
	if len(x.input) > 0 && !x.ending {
		slow := &slowConn{socket: socket{c}, input: x.input}
		_ = c.loop.http1.ServeConn(slow) // it has answered what it could
		x.input, x.ending = nil, !slow.finished
		c.answered = true
	}
	if x.ending {
		_ = c.finish()
		x.close()
		return false
	}
	if c.send(0) != nil {
		x.close()
		return false
	}
	c.mayWait = false
	c.allow(c.loop.idleTicks)
	return true
}

// slowConn gives fasthttp a connection from a request's first byte until it has answered all that it has read.
type slowConn struct {
	socket
	input    []byte
	between  bool // two requests
	finished bool // and the connection may go on
}

func (g *group) newHTTP1() *fasthttp.Server {
	server := front.NewHTTP1(func(ctx *fasthttp.RequestCtx) {
		g.Answer(ctx, ctx.Conn().(*slowConn).peer)
		if g.stopping.Load() {
			ctx.SetConnectionClose()
		}
	})
	server.ConnState = func(conn net.Conn, state fasthttp.ConnState) {
		slow := conn.(*slowConn)
		slow.between = state == fasthttp.StateIdle
		if slow.between {
			slow.allow(g.requestTicks)
		}
	}
	return server
}

func (s *slowConn) Read(p []byte) (int, error) {
	switch {
	case len(s.input) > 0:
		n := copy(p, s.input)
		s.input = s.input[n:]
		return n, nil
	case s.between: // where fasthttp reads only if its buffer is empty
		s.finished = true
		return 0, io.EOF
	}
	return s.read(p)
}

func (s *slowConn) Write(p []byte) (int, error) { return s.write(p) }
func (s *slowConn) Close() error                { return nil }

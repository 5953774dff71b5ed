package front

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"pipit/shared/pace"
)

const tick = time.Second

// listener keeps a list of its connections, so that it can close those that are overdue.
type listener struct {
	net.Listener
	limits  Limits
	clock   atomic.Int64 // in ticks
	trouble pace.Trouble
	lanes   uint32
	open    *atomic.Int64

	mu    sync.Mutex
	conns []*Conn
}

// Accept outlasts a lack of file descriptors, on which fasthttp would stop serving.
func (l *listener) Accept() (net.Conn, error) {
	for {
		inner, err := l.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		if l.trouble.Note(err); err != nil {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		l.lanes++
		c := &Conn{Conn: inner, Lane: l.lanes, listener: l}
		if peer, ok := inner.RemoteAddr().(*net.TCPAddr); ok {
			c.Peer = peer.AddrPort().Addr().Unmap().WithZone("")
		}
		c.closeAt.Store(l.clock.Load() + l.limits.requestTicks())
		l.mu.Lock()
		c.slot, l.conns = len(l.conns), append(l.conns, c)
		l.open.Add(1)
		l.mu.Unlock()
		return c, nil
	}
}

func (l *listener) forget(c *Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.slot < 0 {
		return
	}
	end := len(l.conns) - 1
	last := l.conns[end]
	l.conns[c.slot], last.slot = last, c.slot
	l.conns[end], l.conns, c.slot = nil, l.conns[:end], -1
	l.open.Add(-1)
}

func (l *listener) sweep(ctx context.Context) {
	for pace.Wait(ctx, tick) {
		l.closeOverdue(l.clock.Add(1))
	}
}

func (l *listener) closeOverdue(now int64) {
	var overdue []*Conn
	l.mu.Lock()
	for _, c := range l.conns {
		if c.closeAt.Load() < now {
			overdue = append(overdue, c)
		}
	}
	l.mu.Unlock()
	for _, c := range overdue {
		if secure, ok := c.Conn.(*tls.Conn); ok {
			_ = secure.NetConn().Close() // its farewell could wait 5 s for a peer that does not read
		}
		_ = c.Close()
	}
}

package front

import (
	"bytes"
	"net"
	"net/netip"
	"sync/atomic"
)

// Conn is a visitor's connection. Its timeouts are two stores for each request
// and a sweep each second, which costs far less than resetting a deadline.
type Conn struct {
	net.Conn
	// Peer is the other end's address.
	Peer netip.Addr
	// Lane differs between connections, for spreading them over shards.
	Lane uint32

	listener *listener
	busy     bool         // between a request's first byte and its answer
	closeAt  atomic.Int64 // by the listener's clock
	slot     int          // in the listener's list, under its lock
}

func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.busy {
		c.busy = true
		c.closeAt.Store(c.listener.clock.Load() + c.listener.limits.requestTicks())
	}
	return n, err
}

// lastHead ends an answer without a body after which fasthttp closes the connection.
var lastHead = []byte("\r\nConnection: close\r\n\r\n")

func (c *Conn) Write(p []byte) (int, error) {
	if !c.busy { // the answer to a pipelined request, for a client that may not be reading
		c.closeAt.Store(c.listener.clock.Load() + c.listener.limits.requestTicks())
	}
	if bytes.HasSuffix(p, lastHead) {
		if lean, ok := c.Conn.(interface{ Ending() }); ok {
			lean.Ending()
		}
	}
	n, err := c.Conn.Write(p)
	c.busy = false
	c.closeAt.Store(c.listener.clock.Load() + c.listener.limits.idleTicks())
	return n, err
}

// Close may be called more than once.
func (c *Conn) Close() error {
	c.listener.forget(c)
	return c.Conn.Close()
}

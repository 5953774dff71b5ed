package loop

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"pipit/edge/internal/redirect"
)

// The states of a connection.
const (
	idle      uint32 = iota // only the loop takes it from here
	owned                   // by the loop, a look-up or a goroutine
	signalled               // owned, and something has happened that the owner has not seen
	closed                  // or no longer the loop's
)

// conn is a visitor's connection.
type conn struct {
	fd   int
	loop *loop
	peer redirect.Peer

	state   atomic.Uint32
	due     atomic.Int64 // the last tick that it may live
	expired atomic.Bool
	hungUp  atomic.Bool // which no later event will repeat
	signal  atomic.Pointer[chan struct{}]

	// Of the owner.
	tls       *tls.Conn // once its handshake has begun
	unsent    *[]byte
	events    uint32 // that the loop hears of
	drained   bool   // by the last read, and there has been no signal since
	mayWait   bool   // the owner is a goroutine
	computing bool   // its handshake counts in the loop's
	answered  bool

	// file is set once HTTP/2 has it, which reads and writes at once. Only fields that never change count then.
	file *os.File
}

// allow sets the timeout.
func (c *conn) allow(ticks int64) { c.due.Store(c.loop.clock.Load() + ticks) }

// claim makes the loop the owner of an idle connection, or else tells its owner that something has happened.
func (c *conn) claim() bool {
	for {
		switch state := c.state.Load(); {
		case state == idle:
			c.state.Store(owned)
			c.drained = false
			return true
		case state != owned:
			return false
		case c.state.CompareAndSwap(owned, signalled):
			c.notify()
			return false
		}
	}
}

func (c *conn) notify() {
	if signal := c.signal.Load(); signal != nil {
		select {
		case *signal <- struct{}{}:
		default:
		}
	}
}

var errSignalled = errors.New("more has arrived")

// release makes the connection idle. After an error the caller still owns it.
func (c *conn) release() error {
	if err := c.watch(unix.EPOLLIN | unix.EPOLLRDHUP); err != nil {
		return err
	}
	if c.state.CompareAndSwap(owned, idle) {
		return nil
	}
	c.state.Store(owned)
	c.drained = false
	return errSignalled
}

// wait returns once the events may have happened. It is for an owner that may wait.
func (c *conn) wait(events uint32) error {
	c.endComputing()
	if err := c.watch(events | unix.EPOLLIN | unix.EPOLLRDHUP); err != nil {
		return err
	}
	for !c.expired.Load() && c.state.Swap(owned) != signalled {
		<-*c.signal.Load()
	}
	c.drained = false
	if c.expired.Load() {
		return net.ErrClosed // on which fasthttp sends nothing more
	}
	return nil
}

// watch registers the connection when it first needs an event, which one with a single request often never does.
func (c *conn) watch(events uint32) error {
	operation := unix.EPOLL_CTL_MOD
	switch {
	case c.events&events == events:
		return nil
	case c.events == 0:
		operation = unix.EPOLL_CTL_ADD
	}
	c.events |= events
	return c.loop.control(operation, c.fd, c.events)
}

// expire has the owner close the connection, after it has answered what it can without waiting.
func (c *conn) expire() {
	c.expired.Store(true)
	switch {
	case !c.claim():
	case c.peer.Secure && c.tls == nil:
		c.close()
	default:
		c.loop.ready = append(c.loop.ready, c)
	}
}

// finish sends the last answer, TLS's farewell and the FIN in one packet. It can be called again after errWouldBlock.
func (c *conn) finish() error {
	if c.tls != nil {
		_ = c.tls.CloseWrite() // which only adds to what is unsent
	}
	if err := c.send(unix.MSG_MORE); err != nil {
		return err
	}
	// A close with unread input would reset the connection, and drop what is held back.
	rawCall(unix.SYS_SHUTDOWN, c.fd, unix.SHUT_WR)
	return nil
}

func (c *conn) close() {
	c.endComputing()
	c.dropUnsent()
	c.state.Store(closed)
	rawCall(unix.SYS_CLOSE, c.fd, 0)
	c.loop.Leave()
}

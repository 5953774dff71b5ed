package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

type conn struct {
	// mu keeps the descriptor from being closed, and given to another, during a call.
	mu      sync.Mutex
	fd      int           // -1 once closed
	ready   chan struct{} // made when it first waits
	drained bool          // by the last read, and no sign has been taken since
	hungUp  atomic.Bool   // which no later sign will repeat
	more    uintptr       // MSG_MORE once it is Ending

	poller *poller
	local  net.Addr
	remote net.TCPAddr
	ip     [16]byte
}

func (c *conn) signal(hungUp bool) {
	if hungUp {
		c.hungUp.Store(true)
	}
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

// wait returns when the socket may be ready, or is closed.
func (c *conn) wait() (err error) {
	if c.drained = false; c.ready == nil {
		c.mu.Lock()
		if c.ready, err = make(chan struct{}, 1), net.ErrClosed; c.fd >= 0 {
			err = c.poller.watch(c)
		}
		c.mu.Unlock()
	}
	if err == nil {
		<-c.ready
	}
	return err
}

// transfer receives or sends once, and waits until it can. The socket never blocks, so the scheduler need not hear of the call.
func (c *conn) transfer(call uintptr, p []byte) (int, error) {
	for {
		c.mu.Lock()
		if c.fd < 0 {
			c.mu.Unlock()
			return 0, net.ErrClosed
		}
		n, _, errno := syscall.RawSyscall6(call, uintptr(c.fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL|c.more, 0, 0)
		c.mu.Unlock()
		switch errno {
		case 0:
			return int(n), nil
		case unix.EINTR:
		case unix.EAGAIN:
			if err := c.wait(); err != nil {
				return 0, err
			}
		default:
			return 0, os.NewSyscallError("socket", errno)
		}
	}
}

func (c *conn) Read(p []byte) (int, error) {
	if c.drained && !c.hungUp.Load() {
		if err := c.wait(); err != nil {
			return 0, err
		}
	}
	n, err := c.transfer(unix.SYS_RECVFROM, p)
	if c.drained = 0 < n && n < len(p); n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = c.transfer(unix.SYS_SENDTO, p[written:])
	}
	return written, err
}

// Ending says that Close follows the next write, whose last bytes can then share a packet with the FIN.
func (c *conn) Ending() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.more = unix.MSG_MORE
}

func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fd < 0 {
		return net.ErrClosed
	}
	if c.ready != nil {
		c.poller.set(c.fd, nil)
		c.signal(true)
	}
	if c.more != 0 { // a close with unread bytes would reset the connection, and drop what is held back
		_, _, _ = syscall.RawSyscall(unix.SYS_SHUTDOWN, uintptr(c.fd), unix.SHUT_WR, 0)
	}
	_, _, _ = syscall.RawSyscall(unix.SYS_CLOSE, uintptr(c.fd), 0, 0) // which frees the descriptor whatever it returns
	c.fd = -1
	return nil
}

func (c *conn) LocalAddr() net.Addr  { return c.local }
func (c *conn) RemoteAddr() net.Addr { return &c.remote }

func (*conn) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (*conn) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (*conn) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }

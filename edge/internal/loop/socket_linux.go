package loop

import (
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket is a connection's bytes as they are on the wire. It is a net.Conn for the sake of crypto/tls.
// Writes are held until a send, or until a read has to wait.
type socket struct{ *conn }

// wouldBlock is temporary, so that crypto/tls goes on from where it was.
type wouldBlock struct{}

func (wouldBlock) Error() string   { return "the socket is not ready" }
func (wouldBlock) Timeout() bool   { return false }
func (wouldBlock) Temporary() bool { return true }

var errWouldBlock error = wouldBlock{}

// rawCall makes a call that has no result to act on. None here blocks, so the scheduler need not hear of them.
func rawCall(call uintptr, fd int, argument uintptr) {
	_, _, _ = syscall.RawSyscall(call, uintptr(fd), argument, 0)
}

func (c *conn) transfer(call uintptr, p []byte, flags uintptr) (int, error) {
	n, _, errno := syscall.RawSyscall6(call, uintptr(c.fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))),
		uintptr(len(p)), flags, 0, 0)
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN:
		return 0, errWouldBlock
	}
	return 0, errno
}

// receive reads once. A read that gave less than it asked for has emptied the socket, so the next waits for a signal.
func (c *conn) receive(p []byte) (int, error) {
	if c.drained && !c.hungUp.Load() {
		return 0, errWouldBlock
	}
	n, err := c.transfer(unix.SYS_RECVFROM, p, 0)
	c.drained = n < len(p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s socket) Read(p []byte) (int, error) {
	if s.file != nil {
		return s.file.Read(p)
	}
	for {
		n, err := s.receive(p)
		if err != errWouldBlock || !s.mayWait { //nolint:errorlint // it is never wrapped
			return n, err
		}
		if err := s.send(0); err != nil {
			return 0, err
		}
		if err := s.wait(unix.EPOLLIN); err != nil {
			return 0, err
		}
	}
}

// maxUnsent bounds the answers that a client can pile up by sending requests and reading nothing.
const maxUnsent = 32 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s socket) Write(p []byte) (int, error) {
	if s.file != nil {
		return s.file.Write(p)
	}
	if s.unsent == nil {
		s.unsent = buffers.Get().(*[]byte)
	}
	*s.unsent = append(*s.unsent, p...)
	if s.mayWait && len(*s.unsent) > maxUnsent {
		return len(p), s.send(0)
	}
	return len(p), nil
}

// send passes on all that was written. What an owner that may not wait cannot send stays, with errWouldBlock.
func (c *conn) send(flags uintptr) error {
	for c.unsent != nil {
		n, err := c.transfer(unix.SYS_SENDTO, *c.unsent, flags|unix.MSG_NOSIGNAL)
		switch {
		case n == len(*c.unsent):
			c.dropUnsent()
		case err == nil:
			*c.unsent = append((*c.unsent)[:0], (*c.unsent)[n:]...)
		case err == errWouldBlock && c.mayWait: //nolint:errorlint // it is never wrapped
			if err := c.wait(unix.EPOLLOUT); err != nil {
				return err
			}
		default:
			return err
		}
	}
	return nil
}

func (c *conn) dropUnsent() {
	if c.unsent != nil {
		*c.unsent = (*c.unsent)[:0]
		buffers.Put(c.unsent)
		c.unsent = nil
	}
}

// leaveLoop gives the socket to Go's poller, for a server that needs deadlines and several goroutines.
func (c *conn) leaveLoop() error {
	if err := c.send(0); err != nil {
		return err
	}
	c.endComputing()
	if c.events != 0 {
		if err := c.loop.control(unix.EPOLL_CTL_DEL, c.fd, 0); err != nil {
			return err
		}
	}
	c.file = os.NewFile(uintptr(c.fd), "visitor")
	c.state.Store(closed)
	return nil
}

// Close, like the deadlines, means something only after leaveLoop. Until then the owner closes, and the loop times.
func (s socket) Close() error {
	err := s.file.Close()
	if err == nil {
		s.loop.Leave()
	}
	return err
}

func (s socket) SetDeadline(t time.Time) error      { return s.file.SetDeadline(t) }
func (s socket) SetReadDeadline(t time.Time) error  { return s.file.SetReadDeadline(t) }
func (s socket) SetWriteDeadline(t time.Time) error { return s.file.SetWriteDeadline(t) }

// LocalAddr asks the system, since a listener can have many addresses.
func (s socket) LocalAddr() net.Addr {
	switch local, _ := unix.Getsockname(s.fd); local := local.(type) {
	case *unix.SockaddrInet4:
		return &net.TCPAddr{IP: local.Addr[:], Port: local.Port}
	case *unix.SockaddrInet6:
		return &net.TCPAddr{IP: local.Addr[:], Port: local.Port}
	}
	return &net.TCPAddr{}
}

func (s socket) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(s.peer.Addr, 0))
}

// read and write carry HTTP, through TLS if there is any.
func (c *conn) read(p []byte) (int, error) {
	if c.tls != nil {
		return c.tls.Read(p)
	}
	return socket{c}.Read(p)
}

func (c *conn) write(p []byte) (int, error) {
	if c.tls != nil {
		return c.tls.Write(p)
	}
	return socket{c}.Write(p)
}

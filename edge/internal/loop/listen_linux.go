package loop

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"pipit/edge/internal/front"
	"pipit/edge/internal/redirect"
)

// acceptsPerTurn keeps a rush of new connections from starving the open ones.
const acceptsPerTurn = 32

type listener struct {
	fd     int
	secure bool
	ready  bool // connections may be waiting
}

// listen gives each loop a socket on first's address. As first was bound without
// SO_REUSEPORT, an address that another process has taken is still an error.
func (g *group) listen(first net.Listener, secure bool) error {
	siblings := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error { return reusePort(raw) }}
	siblings.SetMultipathTCP(false)
	address, socket := first.Addr(), first
	for i, l := range g.loops {
		if i > 0 {
			var err error
			socket, err = siblings.Listen(context.Background(), "tcp", address.String())
			if err != nil {
				return err
			}
		}
		fd, err := detach(socket)
		if err != nil {
			return err
		}
		// Connections inherit the first. By the second, one that speaks within a second arrives with its first bytes.
		err = errors.Join(unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
			unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1))
		if err != nil {
			return os.NewSyscallError("setsockopt", err)
		}
		l.listeners = append(l.listeners, &listener{fd: fd, secure: secure})
		if err := l.control(unix.EPOLL_CTL_ADD, fd, unix.EPOLLIN); err != nil {
			return err
		}
	}
	return nil
}

func reusePort(raw syscall.RawConn) (err error) {
	failure := raw.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
	})
	return errors.Join(failure, os.NewSyscallError("setsockopt", err))
}

// detach takes a listener's socket from package net, and lets others share its port.
func detach(socket net.Listener) (fd int, err error) {
	raw, err := socket.(*net.TCPListener).SyscallConn()
	if err != nil {
		return 0, err
	}
	failure := raw.Control(func(own uintptr) { fd, err = unix.FcntlInt(own, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(failure, err, reusePort(raw), socket.Close())
}

// accept takes a turn's share of a listener's connections.
func (l *loop) accept(from *listener) {
	from.ready = true
	for i := range acceptsPerTurn {
		if i > 0 && !from.hasWaiting() {
			from.ready = false
			return
		}
		size := uint32(unsafe.Sizeof(l.peer))
		fd, _, errno := syscall.RawSyscall6(unix.SYS_ACCEPT4, uintptr(from.fd), uintptr(unsafe.Pointer(&l.peer)),
			uintptr(unsafe.Pointer(&size)), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
		switch errno {
		case 0:
			l.trouble.Note(nil)
			l.open(int(fd), from)
		case unix.EAGAIN:
			from.ready = false
			return
		case unix.EINTR, unix.ECONNABORTED:
		default: // as when descriptors have run out; the next tick tries again
			l.trouble.Note(os.NewSyscallError("accept", errno))
			from.ready = false
			return
		}
	}
}

// hasWaiting costs a fraction of an accept that fails, for which the kernel makes a whole socket first.
func (l *listener) hasWaiting() bool {
	fds, noWait := unix.PollFd{Fd: int32(l.fd), Events: unix.POLLIN}, unix.Timespec{}
	n, _, _ := syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&fds)), 1,
		uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return n != 0
}

func (l *loop) open(fd int, from *listener) {
	if !l.Admit() {
		if !from.secure {
			_, _ = unix.SendmsgN(fd, []byte(front.TooManyConnections), nil, nil, unix.MSG_NOSIGNAL)
		}
		_ = unix.Close(fd)
		return
	}
	c := &conn{fd: fd, loop: l, peer: redirect.Peer{Addr: l.peerAddr(), Lane: l.lane, Secure: from.secure}}
	c.allow(l.requestTicks)
	if fd >= len(l.conns) {
		l.conns = append(l.conns, make([]*conn, fd+1-len(l.conns))...)
	}
	c.state.Store(owned)
	if l.ProxyProtocol.Trusts(c.peer.Addr) {
		l.conns[fd] = nil
		l.readHeader(c)
		return
	}
	l.begin(c)
}

// begin serves a new connection, whose peer is known.
func (l *loop) begin(c *conn) {
	l.conns[c.fd] = c
	if !c.peer.Secure {
		l.ready = append(l.ready, c)
	} else if c.release() != nil {
		c.close()
	}
}

func (l *loop) peerAddr() netip.Addr {
	if l.peer.Family == unix.AF_INET {
		return netip.AddrFrom4((*unix.RawSockaddrInet4)(unsafe.Pointer(&l.peer)).Addr)
	}
	return netip.AddrFrom16(l.peer.Addr).Unmap()
}

package socket

import (
	"errors"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

type listener struct {
	file    *os.File
	raw     syscall.RawConn
	address net.Addr
	closed  atomic.Bool

	// Of Accept alone.
	pollers []*poller
	turn    int
	try     func(fd uintptr) bool
	fd      uintptr
	errno   syscall.Errno
	peer    unix.RawSockaddrInet6 // or the shorter form of IPv4
}

// Lean takes a TCP listener over. One goroutine may call Accept.
func Lean(inner net.Listener) (net.Listener, error) {
	file, err := inner.(*net.TCPListener).File()
	if err = errors.Join(err, inner.Close()); err != nil {
		return nil, err
	}
	l := &listener{file: file, address: inner.Addr()}
	l.try = l.accept
	if l.raw, err = file.SyscallConn(); err != nil {
		return nil, err
	}
	// Connections inherit it.
	if l.raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) }) != nil || err != nil {
		return nil, errors.Join(errors.New("cannot set TCP_NODELAY"), err)
	}
	for range runtime.GOMAXPROCS(0) {
		p, err := startPoller()
		if err != nil {
			return nil, err
		}
		l.pollers = append(l.pollers, p)
	}
	return l, nil
}

func (l *listener) accept(fd uintptr) (done bool) {
	for {
		size := uint32(unsafe.Sizeof(l.peer))
		l.fd, _, l.errno = syscall.RawSyscall6(unix.SYS_ACCEPT4, fd, uintptr(unsafe.Pointer(&l.peer)), uintptr(unsafe.Pointer(&size)), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
		if l.errno != unix.EINTR && l.errno != unix.ECONNABORTED {
			return l.errno != unix.EAGAIN
		}
	}
}

func (l *listener) Accept() (net.Conn, error) {
	if err := l.raw.Read(l.try); err != nil && l.closed.Load() {
		return nil, net.ErrClosed
	} else if err != nil {
		return nil, err
	}
	if l.errno != 0 {
		return nil, os.NewSyscallError("accept", l.errno)
	}
	l.turn++
	c := &conn{fd: int(l.fd), local: l.address, poller: l.pollers[l.turn%len(l.pollers)], ip: l.peer.Addr}
	port := (*[2]byte)(unsafe.Pointer(&l.peer.Port))
	c.remote = net.TCPAddr{IP: c.ip[:], Port: int(port[0])<<8 | int(port[1])}
	if l.peer.Family == unix.AF_INET {
		c.remote.IP = append(c.ip[:0], (*unix.RawSockaddrInet4)(unsafe.Pointer(&l.peer)).Addr[:]...)
	}
	return c, nil
}

func (l *listener) Addr() net.Addr { return l.address }

// Close leaves the pollers, which the open connections need.
func (l *listener) Close() error {
	l.closed.Store(true)
	return l.file.Close()
}

package socket

import (
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// poller tells connections that they may be ready. A sign too many does no harm.
type poller struct {
	fd     int
	events [128]unix.EpollEvent

	mu    sync.Mutex
	conns []*conn // by descriptor
}

func startPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	p := &poller{fd: fd}
	raw, err := os.NewFile(uintptr(fd), "epoll").SyscallConn()
	if err != nil {
		return nil, err
	}
	// One read that never ends, so that Go's poller forgets nothing.
	go func() { panic(raw.Read(p.dispatch)) }()
	return p, nil
}

func (p *poller) dispatch(uintptr) (done bool) {
	for {
		n, _, errno := syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd), uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), 0, 0, 0)
		if errno == unix.EINTR {
			continue
		} else if errno != 0 {
			panic(os.NewSyscallError("epoll_pwait", errno))
		}
		p.mu.Lock()
		for _, event := range p.events[:n] {
			if c := p.conns[event.Fd]; c != nil {
				c.signal(event.Events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0)
			}
		}
		p.mu.Unlock()
		if int(n) < len(p.events) {
			return false
		}
	}
}

func (p *poller) watch(c *conn) error {
	p.set(c.fd, c)
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLRDHUP | unix.EPOLLET, Fd: int32(c.fd)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, c.fd, &event))
}

func (p *poller) set(fd int, c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fd >= len(p.conns) {
		p.conns = append(p.conns, make([]*conn, fd+1-len(p.conns))...)
	}
	p.conns[fd] = c
}

package front

import (
	"errors"
	"net"
	"sync"
)

// joined takes connections from two listeners, so that both share the limits.
type joined struct {
	net.Listener
	other    net.Listener
	accepted chan accepted
	closed   chan struct{}
	once     sync.Once
}

type accepted struct {
	conn net.Conn
	err  error
}

// Join makes one listener of two.
func Join(a, b net.Listener) net.Listener {
	j := &joined{Listener: a, other: b, accepted: make(chan accepted), closed: make(chan struct{})}
	go j.take(a)
	go j.take(b)
	return j
}

func (j *joined) take(from net.Listener) {
	for {
		conn, err := from.Accept()
		select {
		case j.accepted <- accepted{conn, err}:
		case <-j.closed:
			if err == nil {
				_ = conn.Close()
			}
			return
		}
	}
}

func (j *joined) Accept() (net.Conn, error) {
	select {
	case next := <-j.accepted:
		return next.conn, next.err
	case <-j.closed:
		return nil, net.ErrClosed
	}
}

func (j *joined) Close() error {
	j.once.Do(func() { close(j.closed) })
	return errors.Join(j.Listener.Close(), j.other.Close())
}

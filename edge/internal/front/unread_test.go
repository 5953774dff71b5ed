package front

import (
	"net"
	"sync/atomic"
	"testing"
	"time"
)

func TestAnAnswerThatIsNotReadHasTheRequestTimeout(t *testing.T) {
	server, client := net.Pipe()
	defer func() { _ = client.Close() }()
	l := &listener{open: new(atomic.Int64), limits: Limits{RequestTimeout: 5 * time.Second, IdleTimeout: time.Minute}}
	c := &Conn{Conn: server, listener: l}
	c.closeAt.Store(l.limits.idleTicks()) // as after the answer before
	go func() { _, _ = c.Write([]byte("answer")) }()
	if _, err := client.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if due := c.closeAt.Load(); due != l.limits.requestTicks() {
		t.Errorf("the connection is due at tick %d", due)
	}
}

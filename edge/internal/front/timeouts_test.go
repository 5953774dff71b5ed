package front

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

// The test moves the listener's clock itself.
func TestSlowRequestsEndBeforeIdleConnections(t *testing.T) {
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l := &listener{Listener: inner, open: new(atomic.Int64), limits: Limits{RequestTimeout: 5 * time.Second, IdleTimeout: time.Minute}}
	go func() { _ = fasthttp.Serve(l, func(*fasthttp.RequestCtx) {}) }()
	t.Cleanup(func() { _ = l.Close() })

	dial := func(request string) net.Conn {
		conn, err := net.Dial("tcp", inner.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, request)
		return conn
	}
	const request = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
	answered := func(conn net.Conn) bool {
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		return err == nil && response.Body.Close() == nil
	}
	silent, slow, idle := dial(""), dial("GET / HTTP/1.1\r\nHo"), dial(request)
	if !answered(idle) {
		t.Fatal("no answer")
	}
	for l.countDue(6) != 2 { // until the server has noted the end of its answer
		time.Sleep(time.Millisecond)
	}

	l.closeOverdue(5)
	if l.open.Load() != 3 {
		t.Errorf("%d connections are open at the request timeout, want 3", l.open.Load())
	}
	l.closeOverdue(6)
	for _, conn := range []net.Conn{silent, slow} {
		if answered(conn) {
			t.Error("an unfinished request was answered")
		}
	}
	if second(io.WriteString(idle, request)) != nil || !answered(idle) {
		t.Error("an idle connection was closed by the request timeout")
	}
	l.closeOverdue(61)
	if _, err := idle.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || l.open.Load() != 0 {
		t.Errorf("after the idle timeout: %v, and %d open", err, l.open.Load())
	}
}

func second(_ int, err error) error { return err }

func (l *listener) countDue(now int64) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.conns {
		if c.closeAt.Load() < now {
			n++
		}
	}
	return n
}

package ops

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// oneConnection is a listener in memory, so that a test can run on a false clock.
type oneConnection struct {
	net.Listener
	waiting chan net.Conn
	close   func()
}

func (l oneConnection) Accept() (net.Conn, error) {
	conn, open := <-l.waiting
	if !open {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (l oneConnection) Close() error {
	l.close()
	return nil
}

func TestOnlyABodyThatStallsOrTricklesIsCut(t *testing.T) {
	// It answers long after the body has ended, as the feed's stream does.
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/upload" {
			AllowPauses(w, r, 2*time.Minute)
		}
		size, err := io.Copy(io.Discard, r.Body)
		if err != nil {
			_, _ = fmt.Fprint(w, "cut")
			return
		}
		time.Sleep(time.Hour)
		_, _ = fmt.Fprint(w, size, r.Context().Err())
	})
	for name, c := range map[string]struct {
		path  string
		piece int
		pause time.Duration
		want  string
	}{
		"no body":          {"/", 0, 0, "0 <nil>"},
		"slow but moving":  {"/", 5000, 9 * time.Second, "100000 <nil>"},
		"a stall":          {"/", 50_000, 11 * time.Second, "cut"},
		"a trickle":        {"/", 100, time.Second, "cut"},
		"a slow upload":    {"/upload", 1, 119 * time.Second, "20 <nil>"},
		"a stalled upload": {"/upload", 1, 121 * time.Second, "cut"},
	} {
		synctest.Test(t, func(t *testing.T) {
			const pieces = 20
			client, server := net.Pipe()
			waiting := make(chan net.Conn, 1)
			waiting <- server
			listener := oneConnection{waiting: waiting, close: sync.OnceFunc(func() { close(waiting) })}
			ctx, stop := context.WithCancel(t.Context())
			var running sync.WaitGroup
			defer running.Wait()
			defer stop()
			defer client.Close()
			running.Go(func() { _ = Serve(ctx, listener, handler) })
			running.Go(func() {
				_, err := fmt.Fprintf(client, "POST %s HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n",
					c.path, pieces*c.piece)
				for sent := 0; sent < pieces*c.piece && err == nil; sent += c.piece {
					time.Sleep(c.pause)
					_, err = io.WriteString(client, strings.Repeat("x", c.piece))
				}
			})
			answer, err := http.ReadResponse(bufio.NewReader(client), nil)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			defer answer.Body.Close()
			if got, _ := io.ReadAll(answer.Body); string(got) != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

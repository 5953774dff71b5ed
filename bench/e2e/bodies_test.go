package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func TestASmallBodyCannotTakeMuchMemory(t *testing.T) {
	t.Parallel()
	const mostBytes = 48 << 20 // allocated in all, which bounds both memory and work
	s := st.Start(t, stack.Options{Edges: -1})
	allocated := func() float64 { return st.Metric(t, &s.Controls[0].Part, "go_memstats_alloc_bytes_total") }
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	link := "/v1/links/" + st.Create(t, s.API, st.Object{"url": "https://example.com/"}).Code
	for limit, rules := range map[string]string{
		"limit of 10000 items":   list("{}", 340_000),
		"limit of 100000 values": list(`{"split":`+list("{}", 9000)+"}", 37),
		"limit of 64 levels":     strings.Repeat("[", 9000) + strings.Repeat("]", 9000),
	} {
		for _, route := range [][2]string{{"POST", "/v1/links"}, {"PATCH", link}} {
			before := allocated()
			answer := st.Do(t, s.API, route[0], route[1], `{"rules":`+rules+"}")
			if took := allocated() - before; took > mostBytes {
				t.Errorf("%s over the %s took %.0f MiB", route, limit, took/(1<<20))
			}
			wantFault(t, answer, "body", limit)
		}
	}
	row := `{"rules":` + list("{}", 20_000) + "}"
	wantWords(t, sendRows(t, s.API, "", []string{row})[0].Error, "limit of 10000 items")
}

func TestAStalledBodyIsCutOffAndASlowStreamIsNot(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	public, internal := s.API.URL, s.Controls[0].Ops
	begin := func(site, route, key string, length int) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(site, "http://"))
		st.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		st.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n"+
			"Content-Type: application/x-www-form-urlencoded\r\n\r\n{", route, key, length)
		st.Must(t, err)
		return conn
	}
	var cut sync.WaitGroup
	wantCut := func(conn net.Conn, route, words string) {
		cut.Go(func() {
			if answer, err := io.ReadAll(conn); !strings.Contains(string(answer), words) {
				t.Errorf("%s: got %.300q and %v, want %q", route, answer, err, words)
			} else if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // it is not wrapped
				t.Errorf("%s is still open", route)
			}
		})
	}

	const rest = someURL + "}\n"
	stream := begin(public, "POST /v1/links/bulk", s.AdminKey, 1+len(rest))
	const limit = "limit of 10 seconds"
	for _, c := range []struct{ site, route, key, words string }{
		{public, "POST /sign-in", "", limit},
		{public, "POST /v1/links", s.AdminKey, limit},
		{public, "POST /yourls-api.php", "", limit},
		{public, "POST /v1/links", "", " 401 "},
		{public, "POST /v1/links/bulk", "", " 401 "},
		{public, "POST /transfer", "", " 303 "},
		{public, "GET /v1/me", s.AdminKey, " 200 "},
		{public, "POST /v1/nothing", "", " 404 "},
		{public, "OPTIONS *", "", " 200 "},
		{internal, "GET /healthz", "", " 200 "},
		{internal, "POST " + wire.PathClicks, "", " 401 "},
		{internal, "POST " + wire.PathClicks, s.EdgeToken, limit},
		{internal, "POST " + wire.PathAdmit, s.EdgeToken, limit},
	} {
		wantCut(begin(c.site, c.route, c.key, 1000), c.route, c.words)
	}
	trickle := begin(public, "POST /sign-in", "", 1000)
	wantCut(trickle, "a trickle", limit)
	go func() {
		for range time.Tick(time.Second) {
			if _, err := trickle.Write([]byte("x")); err != nil {
				return
			}
		}
	}()
	cut.Wait()

	// The stream has paused for as long as all of those.
	_, err := io.WriteString(stream, rest)
	st.Must(t, err)
	answer, err := http.ReadResponse(bufio.NewReader(stream), nil)
	st.Must(t, err)
	defer answer.Body.Close()
	link, err := io.ReadAll(answer.Body)
	st.Must(t, err)
	wantWords(t, string(link), "short_url")
}

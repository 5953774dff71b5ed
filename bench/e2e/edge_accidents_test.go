package e2e

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/certs/certtest"
)

func TestAnEdgeOutlivesItsDataDirectory(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	edge := s.Edges[0]
	st.Create(t, s.API, st.Object{"url": "https://example.com/a", "code": "sale"})
	st.Settle(t, s)

	// A rename is a removal that the edge's own writes cannot interrupt.
	st.Must(t, os.Rename(edge.DataDir, edge.DataDir+".removed"))
	wantRedirect(t, st.Visit(t, edge, "/sale"), "https://example.com/a")
	awaitClicks(t, s.API, "/v1/links/sale", 1, 0)
	for _, name := range []string{"lock", "state.json"} {
		st.Eventually(t, name+" is made again", func() bool {
			_, err := os.Stat(filepath.Join(edge.DataDir, name))
			return err == nil
		})
	}

	spool := filepath.Join(edge.DataDir, "spool")
	st.Eventually(t, "a file stands where the spool was", func() bool {
		return os.RemoveAll(spool) == nil && os.WriteFile(spool, nil, 0o600) == nil
	})
	st.Eventually(t, "/readyz names the cause", func() bool {
		got := st.Do(t, stack.Client{URL: edge.Ops}, "GET", "/readyz", nil)
		return got.Status == http.StatusServiceUnavailable && strings.Contains(got.Body, "--data-dir")
	})
	st.Must(t, os.Remove(spool))
	st.Eventually(t, "the edge is ready again", func() bool { return edge.Ready(t.Context()) })
}

func TestASilentClientOverTheLimitHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, flags ...string) {
		ca, dir, secure := certtest.New(t), t.TempDir(), spareAddress(t)
		ca.Issue(dir+"/local", "localhost")
		flags = append(flags, "--tls-listen", secure, "--tls-dir", dir, "--max-connections", "1", "--request-timeout", "1h")
		edge := st.Start(t, stack.Options{EdgeArgs: flags}).Edges[0]
		dial := func(address string) net.Conn {
			conn, err := net.Dial("tcp", address)
			st.Must(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			return conn
		}
		first := dial(strings.TrimPrefix(edge.URL, "http://"))
		st.Eventually(t, "the limit is reached", func() bool {
			return st.Metric(t, &edge.Part, "pipit_edge_connections") == 1
		})

		silent := dial(secure)
		st.Must(t, silent.SetDeadline(time.Now().Add(30*time.Second)))
		if _, err := io.ReadAll(silent); err != nil {
			t.Fatalf("the client over the limit was kept: %v", err)
		}
		refused, err := io.ReadAll(dial(strings.TrimPrefix(edge.URL, "http://")))
		if !strings.HasPrefix(string(refused), "HTTP/1.1 503 ") {
			t.Errorf("a plain client over the limit got %q, %v", refused, err)
		}
		st.Must(t, first.Close())
		st.Eventually(t, "the next visitor is served", func() bool {
			got, _ := edge.Visit(context.Background(), "/robots.txt")
			return got.Status == http.StatusOK
		})
	})
}

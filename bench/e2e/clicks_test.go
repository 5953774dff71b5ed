package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func visitTimes(t *testing.T, s *stack.Stack, path string, times int) {
	t.Helper()
	var (
		visiting sync.WaitGroup
		sent     atomic.Int64
	)
	for worker := range 8 {
		visiting.Go(func() {
			for sent.Add(1) <= int64(times) {
				if got, err := s.Edges[worker%len(s.Edges)].Visit(t.Context(), path); err != nil || got.Status != 302 {
					t.Errorf("got %.60s, %v", got, err)
					return
				}
			}
		})
	}
	visiting.Wait()
}

func TestEachClickCountsOnceThroughCrashesAndLostAcknowledgements(t *testing.T) {
	t.Parallel()
	var deliveries, dropped atomic.Int64
	s := st.Start(t, stack.Options{Edges: 2, Intercept: func(_ int, control http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "/clicks") || deliveries.Add(1)%2 == 0 {
				control.ServeHTTP(w, r)
				return
			}
			answer := httptest.NewRecorder()
			if control.ServeHTTP(answer, r); answer.Code == http.StatusNoContent {
				dropped.Add(1)
			}
			panic(http.ErrAbortHandler)
		})
	}})
	link, control := st.Create(t, s.API, st.Object{"url": "https://example.com/"}), &s.Controls[0].Part
	path, sent := "/"+link.Code, 0
	visit := func() {
		visitTimes(t, s, path, 300)
		sent += 300
	}
	visit()
	st.Eventually(t, "a committed batch has lost its acknowledgement", func() bool { return dropped.Load() > 0 })
	visit()
	control.Kill()
	visit()

	// One edge stops in good order with nobody to take its clicks; the other is killed once it has spooled them.
	s.Edges[0].Stop()
	st.Eventually(t, "the clicks are on disk", func() bool {
		return st.Metric(t, &s.Edges[1].Part, "pipit_edge_clicks_spooled_total") == st.Metric(t, &s.Edges[1].Part, "pipit_edge_answers_total", `"302"`)
	})
	s.Edges[1].Kill()
	st.Must(t, os.WriteFile(filepath.Join(s.Edges[1].DataDir, "spool", "0-torn.clicks"), []byte("PIPC\x01\x00\x00"), 0o600))
	for _, part := range []*stack.Part{control, &s.Edges[0].Part, &s.Edges[1].Part} {
		st.Must(t, part.Start(t.Context()))
	}
	visit()
	s.Postgres.End(syscall.SIGQUIT) // no checkpoint, so it recovers from its log
	visit()
	st.Must(t, s.Postgres.Start(t.Context()))
	visit()

	for _, edge := range s.Edges {
		st.Eventually(t, "the spool is empty", func() bool {
			return st.Metric(t, &edge.Part, "pipit_edge_clicks_spooled_total") == st.Metric(t, &edge.Part, "pipit_edge_answers_total", `"302"`) &&
				st.Metric(t, &edge.Part, "pipit_edge_spool_bytes") == 0
		})
	}
	awaitClicks(t, s.API, "/v1/links"+path, int64(sent), 0)
	if got := st.Metric(t, &s.Edges[1].Part, "pipit_edge_spool_damaged_total"); got != 1 {
		t.Errorf("%v files were set aside, want the torn one", got)
	}
}

type stats struct {
	Clicks, Visitors, Bots, Misses int64
	Breakdowns                     map[string][]struct {
		Value  string
		Clicks int64
	}
}

func (s stats) of(dimension string) string {
	var parts []string
	for _, share := range s.Breakdowns[dimension] {
		parts = append(parts, fmt.Sprint(share.Value, "=", share.Clicks))
	}
	return strings.Join(parts, " ")
}

func TestClicks(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	ingest, err := s.AddControl(t.Context(), "--role", "ingest")
	st.Must(t, err)
	s.Controls = s.Controls[:1]
	t.Cleanup(ingest.Stop)
	edge, err := s.AddEdge(t.Context(), "--ingest-url", ingest.Ops, "--trusted-proxies", "127.0.0.1,10.0.0.0/8", "--country-header", "CF-IPCountry")
	st.Must(t, err)

	t.Run("dimensions, people and bots", func(t *testing.T) {
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/", "external_id": "=recipient-7", "tags": []string{"sms"}})
		path := "/" + link.Code
		for _, client := range []string{"203.0.113.7, 10.0.0.1", "203.0.113.7:5100", "2001:db8::7"} {
			st.Visit(t, edge, path+"?utm_source=news%20letter", "X-Forwarded-For", client, "CF-IPCountry", "de", "Accept-Language", "de-DE,de;q=0.9", "Referer", "https://mail.example/inbox?id=1")
		}
		st.Visit(t, edge, path+"?qr=1", "X-Forwarded-For", "2001:db8::7")
		wantRedirect(t, st.Visit(t, edge, path, "User-Agent", "curl/8.5.0"), link.URL)
		wantRedirect(t, st.Visit(t, edge, path, "Sec-Purpose", "prefetch;prerender"), link.URL)
		wantRedirect(t, st.Do(t, stack.Client{URL: edge.URL}, "HEAD", path, nil), link.URL)
		st.Visit(t, edge, "/unknown")
		awaitClicks(t, s.API, "/v1/links"+path, 4, 3)

		got := st.Call[stats](t, s.API, "GET", "/v1/links"+path+"/stats", nil)
		for dimension, want := range map[string]string{
			"country": "DE=3 unknown=1", "device": "mobile=4", "os": "ios=4", "referrer": "mail.example=3 direct=1", "channel": "news letter=3 qr=1",
		} {
			if got.of(dimension) != want {
				t.Errorf("%s: got %s, want %s", dimension, got.of(dimension), want)
			}
		}
		if got.Clicks != 4 || got.Bots != 3 || got.Visitors != 2 {
			t.Errorf("got %d clicks, %d bots and %d visitors, want 4, 3 and 2", got.Clicks, got.Bots, got.Visitors)
		}
		if got := st.Call[stats](t, s.API, "GET", "/v1/stats?tag=sms&country=DE&device=mobile", nil); got.Clicks != 3 {
			t.Errorf("filtered: %d clicks, want 3", got.Clicks)
		}
		st.Eventually(t, "the miss is counted", func() bool { return st.Call[stats](t, s.API, "GET", "/v1/stats", nil).Misses == 1 })
		if csv := st.Do(t, s.API, "GET", "/v1/clicks?format=csv", nil).Body; strings.Count(csv, "'=recipient-7") != 7 || strings.Contains(csv, "203.0.113") {
			t.Errorf("the download is not seven clicks with a defused external ID and no address:\n%s", csv)
		}
	})

	t.Run("an untrusted peer's headers are ignored, with a warning", func(t *testing.T) {
		direct, err := s.AddEdge(t.Context(), "--trusted-proxies", "10.0.0.0/8", "--country-header", "CF-IPCountry")
		st.Must(t, err)
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/untrusted"})
		for i := range 3 {
			st.Visit(t, direct, "/"+link.Code, "X-Forwarded-For", fmt.Sprint("203.0.113.", i), "CF-IPCountry", "DE")
		}
		direct.Stop() // which hands over the clicks
		s.Edges = s.Edges[:1]
		if got := st.Call[stats](t, s.API, "GET", "/v1/links/"+link.Code+"/stats", nil); got.Visitors != 1 || got.of("country") != "unknown=3" {
			t.Errorf("got %d visitors from %s", got.Visitors, got.of("country"))
		}
		if log, _ := os.ReadFile(direct.Log); !strings.Contains(string(log), "NOT IN --trusted-proxies") {
			t.Error("the log has no warning")
		}
	})

	t.Run("no header's bytes spoil a batch", func(t *testing.T) {
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/bytes"})
		var redirected int64
		for _, junk := range []string{"\xff\xfe\xc0", "\x00", "%00%ff", strings.Repeat("é", 2000), "'); DROP TABLE links; --"} {
			conn, err := net.Dial("tcp", strings.TrimPrefix(edge.URL, "http://"))
			st.Must(t, err)
			_, _ = io.WriteString(conn, "GET /"+link.Code+"?utm_source="+strings.NewReplacer(" ", "+", "\x00", "%00").Replace(junk)+" HTTP/1.1\r\nHost: localhost\r\nUser-Agent: "+stack.Browser+junk+
				"\r\nReferer: https://"+junk+"/\r\nAccept-Language: "+junk+"\r\n\r\n")
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			st.Must(t, err)
			if _, _ = response.Body.Close(), conn.Close(); response.StatusCode == http.StatusFound {
				redirected++
			}
		}
		st.Eventually(t, "all are counted", func() bool {
			got := st.Call[stats](t, s.API, "GET", "/v1/links/"+link.Code+"/stats", nil)
			return got.Clicks+got.Bots == redirected && redirected >= 4
		})
	})

	t.Run("a locked row holds up no visit and no count", func(t *testing.T) {
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/locked"})
		_, err := database(t, s).Exec(t.Context(), `BEGIN; SELECT FROM links WHERE code = '`+link.Code+`' FOR UPDATE`)
		st.Must(t, err)
		visitTimes(t, s, "/"+link.Code, 10_000)
		awaitClicks(t, s.API, "/v1/links/"+link.Code, 10_000, 0)
	})

	t.Run("an ingest instance serves nothing else", func(t *testing.T) {
		wantStatus(t, st.Do(t, stack.Client{URL: ingest.Ops, Key: s.EdgeToken}, "GET", "/internal/v1/hot", nil), 404)
		if _, err := ingest.API.Do(t.Context(), "GET", "/v1/links", nil); err == nil {
			t.Error("it has an API")
		}
	})
}

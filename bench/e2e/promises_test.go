package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// feedGate holds back what control pushes to edges, and lets all else pass.
type feedGate struct{ sync.RWMutex }

func (g *feedGate) intercept(_ int, control http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("follow") == "1" {
			w = gatedWriter{w, g}
		}
		control.ServeHTTP(w, r)
	})
}

type gatedWriter struct {
	http.ResponseWriter
	gate *feedGate
}

func (w gatedWriter) Write(p []byte) (int, error) {
	w.gate.RLock()
	defer w.gate.RUnlock()
	return w.ResponseWriter.Write(p)
}

func (w gatedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func TestPromisesUnderConcurrentWriters(t *testing.T) {
	t.Parallel()
	var gate feedGate
	// A cache this small evicts all the time, so fills race with edits.
	s := st.Start(t, stack.Options{Controls: 2, Edges: 2, Intercept: gate.intercept, EdgeArgs: []string{"--cache-size", "64KiB", "--scan-limit", "0"}})
	t.Run("prompt feed", func(t *testing.T) { writeAndRead(t, s, "prompt") })
	t.Run("delayed feed", func(t *testing.T) {
		gate.Lock()
		defer gate.Unlock()
		writeAndRead(t, s, "delayed")
	})
	t.Run("a 404 is confirmed while the feed stands still", func(t *testing.T) {
		gate.Lock()
		defer gate.Unlock()
		for i := range 20 {
			code, edge := fmt.Sprint("soon", i), s.Edges[i%2]
			wantStatus(t, st.Visit(t, edge, "/"+code), 404)
			link := st.Create(t, s.Controls[i/2%2].API, st.Object{"code": code, "url": "https://example.com/" + code})
			wantRedirect(t, st.Visit(t, edge, "/"+code), link.URL)
		}
		st.Call[st.Object](t, s.API, "POST", "/v1/domains", st.Object{"name": "new.example"})
		link := st.Create(t, s.Controls[1].API, st.Object{"domain": "new.example", "url": "https://example.com/new"})
		wantRedirect(t, st.Visit(t, s.Edges[1], "/"+link.Code, "Host", "new.example"), link.URL)
	})
}

func writeAndRead(t *testing.T, s *stack.Stack, round string) {
	const writers, creates, edited, edits = 6, 40, 3, 40
	var (
		writing, reading sync.WaitGroup
		issued           sync.Map // code → URL
		done             atomic.Bool
	)
	for w := range writers {
		writing.Go(func() {
			for i := range creates {
				url := fmt.Sprintf("https://example.com/%s/%d//../%%2f?n=%d&a+b;c#%s", round, w, i, strings.Repeat("p", 2000))
				link, err := stack.Call[stack.Link](t.Context(), s.Controls[(w+i)%2].API, "POST", "/v1/links", st.Object{"url": url})
				if _, twice := issued.LoadOrStore(link.Code, url); err != nil || twice {
					t.Errorf("P1: code %q: issued twice: %v, error: %v", link.Code, twice, err)
				}
				for _, edge := range s.Edges {
					if got, err := edge.Visit(t.Context(), "/"+link.Code); err != nil || got.Status != 302 || got.Location() != url {
						t.Errorf("P2, P7: just after its creation, %s gave %.100s, %v", link.Code, got, err)
					}
				}
			}
		})
	}
	for n := range edited {
		code := fmt.Sprint(round, n)
		st.Create(t, s.API, st.Object{"code": code, "url": "https://example.com/0"})
		writing.Go(func() {
			for version := 1; version <= edits; version++ {
				if _, err := stack.Call[stack.Link](t.Context(), s.Controls[version%2].API, "PATCH", "/v1/links/"+code, st.Object{"url": fmt.Sprint("https://example.com/", version)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for e, edge := range s.Edges {
		var highest [edited]atomic.Int64 // that any reader has had from this edge
		for r := range 2 {
			reading.Go(func() {
				for random := rand.New(rand.NewPCG(uint64(e), uint64(r))); !done.Load(); {
					n := random.IntN(edited)
					floor := highest[n].Load()
					got, err := edge.Visit(t.Context(), fmt.Sprint("/", round, n))
					version, _ := strconv.ParseInt(strings.TrimPrefix(got.Location(), "https://example.com/"), 10, 64)
					if err != nil || got.Status != 503 && (got.Status != 302 || version < floor) {
						t.Errorf("P3: after version %d, got %.100s, %v", floor, got, err)
						return
					}
					highest[n].CompareAndSwap(floor, max(floor, version))
				}
			})
		}
	}
	writing.Wait()
	done.Store(true)
	reading.Wait()

	st.Settle(t, s)
	for _, edge := range s.Edges {
		for n := range edited {
			wantRedirect(t, st.Visit(t, edge, fmt.Sprint("/", round, n)), fmt.Sprint("https://example.com/", edits))
		}
	}
	issued.Range(func(code, url any) bool {
		if got := st.Call[stack.Link](t, s.API, "GET", fmt.Sprint("/v1/links/", code), nil); got.URL != url {
			t.Errorf("P1: %s leads to %.60s", code, got.URL)
		}
		return true
	})
}

func TestOutages(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	edge, control := s.Edges[0], s.Controls[0]
	hot := st.Create(t, s.API, st.Object{"url": "https://example.com/hot"})
	limited := st.Create(t, s.API, st.Object{"url": "https://example.com/limited", "max_clicks": 100})
	wantRedirect(t, st.Visit(t, edge, "/"+limited.Code), limited.URL)
	awaitInMemory(t, edge, "/"+hot.Code)

	// A link made while Redis is away reaches it later, with no visit.
	s.Redis.Kill()
	cold := st.Create(t, s.API, st.Object{"url": "https://example.com/cold"})
	wantRedirect(t, st.Visit(t, edge, "/"+cold.Code), cold.URL)
	st.Must(t, s.Redis.Start(t.Context()))
	prefix, err := s.RedisPrefix(t.Context())
	st.Must(t, err)
	has := func(key string) func() bool {
		return func() bool { return redis(t, s, "EXISTS", prefix+key) == "1" }
	}
	st.Eventually(t, "control has taken up repairing Redis", has("repaired"))
	inRedis := st.Create(t, s.API, st.Object{"url": "https://example.com/in-redis"})
	st.Eventually(t, "the link is in Redis", has("1:"+inRedis.Code))

	control.Kill()
	s.Postgres.Stop()
	st.Eventually(t, "Redis serves a link that the edge never had", func() bool { return st.Visit(t, edge, "/"+inRedis.Code).Location() == inRedis.URL })
	s.Redis.Kill()
	wantRedirect(t, st.Visit(t, edge, "/"+hot.Code), hot.URL)
	wantRedirect(t, st.Visit(t, edge, "/"+hot.Code+")."), hot.URL)
	for _, path := range []string{"/" + limited.Code, "/unknown"} {
		if got := st.Visit(t, edge, path); got.Status != 503 || got.Header.Get("Retry-After") == "" {
			t.Errorf("%s with all else down: got %.50s, want 503 with Retry-After", path, got)
		}
	}
	if !edge.Ready(t.Context()) {
		t.Error("the edge is not ready, though it serves its cached links")
	}

	// Another code secret breaks no link, and repeats no code.
	control.Args = append(control.Args, "--code-secret", strings.Repeat("r", 32))
	for _, part := range []*stack.Part{s.Postgres, s.Redis, &control.Part} {
		st.Must(t, part.Start(t.Context()))
	}
	st.Settle(t, s)
	fresh := st.Create(t, s.API, st.Object{"url": "https://example.com/fresh"})
	for _, link := range []stack.Link{hot, cold, inRedis, limited, fresh} {
		wantRedirect(t, st.Visit(t, edge, "/"+link.Code), link.URL)
	}
}

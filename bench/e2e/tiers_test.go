package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/rueidis"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func redis(t *testing.T, s *stack.Stack, command ...string) string {
	t.Helper()
	client, err := rueidis.NewClient(rueidis.MustParseURL(s.RedisURL))
	st.Must(t, err)
	defer client.Close()
	reply, err := client.Do(t.Context(), client.B().Arbitrary(command...).Build()).ToAny()
	st.Must(t, err)
	return fmt.Sprint(reply)
}

func database(t *testing.T, s *stack.Stack) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), s.DatabaseURL)
	st.Must(t, err)
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func lookups(t *testing.T, edge *stack.Edge, tier, result string) float64 {
	t.Helper()
	return st.Metric(t, &edge.Part, "pipit_edge_lookups_total", `tier="`+tier+`"`, `result="`+result)
}

func awaitInMemory(t *testing.T, edge *stack.Edge, path string) {
	t.Helper()
	st.Eventually(t, path+" is in memory", func() bool {
		before := lookups(t, edge, "memory", "hit")
		st.Visit(t, edge, path)
		return lookups(t, edge, "memory", "hit") > before
	})
}

func bulk(t *testing.T, api stack.Client, n int, row func(i int) string) {
	t.Helper()
	var rows strings.Builder
	for i := range n {
		rows.WriteString(row(i) + "\n")
	}
	if got := st.Do(t, api, "POST", "/v1/links/bulk?brief=true", rows.String()); strings.Count(got.Body, `"short_url"`) != n {
		t.Fatalf("bulk: %s", got)
	}
}

func TestTiers(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{ControlArgs: []string{"--filter-capacity", "1000"}, EdgeArgs: []string{"--scan-limit", "0", "--cache-size", "64KiB"}})
	edge := s.Edges[0]
	st.Eventually(t, "the edge has a filter", func() bool { return st.Metric(t, &edge.Part, "pipit_edge_filter_fill") >= 0 })

	t.Run("Redis answers for a link that memory cannot hold, also after an edit", func(t *testing.T) {
		rules := make([]st.Object, 50)
		for i := range rules {
			rules[i] = st.Object{"query": st.Object{"v": fmt.Sprint(i)}, "url": "https://example.com/" + strings.Repeat("r", 900)}
		}
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/one", "rules": rules})
		wantRedirect(t, st.Visit(t, edge, "/"+link.Code), link.URL)
		wantRedirect(t, st.Visit(t, edge, "/"+link.Code), link.URL)
		if hits := lookups(t, edge, "redis", "hit"); hits != 2 {
			t.Errorf("two visits made %v hits in Redis", hits)
		}
		st.Call[stack.Link](t, s.API, "PATCH", "/v1/links/"+link.Code, st.Object{"url": "https://example.com/two"})
		st.Settle(t, s)
		st.Eventually(t, "the edge reads Redis again", func() bool {
			wantRedirect(t, st.Visit(t, edge, "/"+link.Code), "https://example.com/two")
			return lookups(t, edge, "redis", "hit") > 2
		})
	})

	t.Run("an edited link is fetched again before its next visitor", func(t *testing.T) {
		link := st.Create(t, s.API, st.Object{"url": "https://example.com/before"})
		awaitInMemory(t, edge, "/"+link.Code)
		fetched := func() float64 {
			return lookups(t, edge, "redis", "hit") + lookups(t, edge, "control", "hit")
		}
		fetches, misses := fetched(), lookups(t, edge, "memory", "miss")
		st.Call[stack.Link](t, s.API, "PATCH", "/v1/links/"+link.Code, st.Object{"url": "https://example.com/after"})
		st.Eventually(t, "the edge fetches it unasked", func() bool { return fetched() > fetches })
		if wantRedirect(t, st.Visit(t, edge, "/"+link.Code), "https://example.com/after"); lookups(t, edge, "memory", "miss") != misses {
			t.Error("the visitor had to wait for a look-up")
		}
	})

	t.Run("a filter is replaced before it fills, and keeps every code", func(t *testing.T) {
		bulk(t, s.API, 3000, func(i int) string { return fmt.Sprintf(`{"code":"f%d","url":"https://example.com/%[1]d"}`, i) })
		st.Settle(t, s)
		st.Eventually(t, "the filter is larger", func() bool { return st.Metric(t, &edge.Part, "pipit_edge_filter_fill") < 0.8 })
		for i := 0; i < 3000; i += 37 {
			wantRedirect(t, st.Visit(t, edge, fmt.Sprint("/f", i)), fmt.Sprint("https://example.com/", i))
		}
		before := lookups(t, edge, "redis", "")
		if got := inParallel(t, 100, func(i int) (stack.Answer, error) { return edge.Visit(t.Context(), fmt.Sprint("/unknown", i)) }); got[404] != 100 {
			t.Errorf("unknown codes got %v", got)
		}
		if asked := lookups(t, edge, "redis", "") - before; asked > 2 {
			t.Errorf("100 unknown codes cost %v look-ups", asked)
		}
	})

	t.Run("an operator can push an invalidation", func(t *testing.T) {
		db := database(t, s)
		st.Create(t, s.API, st.Object{"code": "by-hand", "url": "https://example.com/start"})
		for i, what := range []st.Object{{"codes": []string{"by-hand"}}, {"domain": "localhost"}, {"all": true}, {"new_epoch": true}} {
			st.Visit(t, edge, "/by-hand")
			url := fmt.Sprint("https://example.com/", i)
			_, err := db.Exec(t.Context(), `UPDATE links SET url = $1 WHERE code = 'by-hand'`, url)
			st.Must(t, err)
			st.Call[st.Object](t, s.API, "POST", "/v1/invalidations", what)
			st.Settle(t, s)
			wantRedirect(t, st.Visit(t, edge, "/by-hand"), url)
		}
		st.Eventually(t, "the edge has the new epoch's filter", func() bool { return st.Metric(t, &edge.Part, "pipit_edge_filter_fill") >= 0 })
	})

	t.Run("the edges' lag is listed", func(t *testing.T) {
		type listed struct {
			Items []struct {
				Name      string
				Connected bool
				Lag       int
			}
		}
		st.Eventually(t, "the edge has no lag", func() bool {
			edges := st.Call[listed](t, s.API, "GET", "/v1/edges", nil).Items
			return len(edges) == 1 && edges[0].Name == "edge0" && edges[0].Connected && edges[0].Lag == 0
		})
		edge.Stop()
		st.Create(t, s.API, st.Object{"code": "missed", "url": "https://example.com/missed"})
		st.Eventually(t, "the edge lags", func() bool {
			edges := st.Call[listed](t, s.API, "GET", "/v1/edges", nil).Items
			return !edges[0].Connected && edges[0].Lag > 0
		})
	})

	t.Run("a restarted edge goes on from its own snapshot, unless that is damaged", func(t *testing.T) {
		edge.Args = append(edge.Args, "--cache-size", "16MiB")
		for _, source := range []string{"disk", "control"} {
			st.Must(t, os.Truncate(edge.Log, 0))
			st.Must(t, edge.Start(t.Context()))
			st.Eventually(t, "the edge has a filter", func() bool { return st.Metric(t, &edge.Part, "pipit_edge_filter_fill") >= 0 })
			wantRedirect(t, st.Visit(t, edge, "/missed"), "https://example.com/missed")
			wantRedirect(t, st.Visit(t, edge, "/f2999"), "https://example.com/2999")
			edge.Stop()
			if log, _ := os.ReadFile(edge.Log); !regexp.MustCompile(`loaded a snapshot.{1,12}` + source).Match(log) {
				t.Errorf("the snapshot is not from %s:\n%s", source, log)
			}
			kept, err := os.ReadFile(filepath.Join(edge.DataDir, "snapshot"))
			st.Must(t, err)
			kept[len(kept)-10] ^= 1
			st.Must(t, os.WriteFile(filepath.Join(edge.DataDir, "snapshot"), kept, 0o600))
		}
	})

	t.Run("a starting edge warms up, and can start without control", func(t *testing.T) {
		st.Must(t, edge.Start(t.Context()))
		if wantRedirect(t, st.Visit(t, edge, "/by-hand"), "https://example.com/3"); lookups(t, edge, "memory", "miss") != 0 {
			t.Error("a link that was clicked today was not in memory")
		}
		edge.Stop()
		s.Controls[0].Stop()
		st.Must(t, edge.Start(t.Context()))
		st.Eventually(t, "Redis serves", func() bool { return st.Visit(t, edge, "/by-hand").Location() == "https://example.com/3" })
		wantStatus(t, st.Visit(t, edge, "/unknown"), 503)
		if st.Metric(t, &edge.Part, "pipit_edge_unverified") != 1 {
			t.Error("the gauge does not say that the edge is unverified")
		}
	})
}

package e2e

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/localserver"
)

// onRedis starts an installation that uses the given Redis in place of its own.
func onRedis(t *testing.T, url string, edgeArgs ...string) *stack.Stack {
	flag := []string{"--redis-url", url}
	return st.Start(t, stack.Options{ControlArgs: flag, EdgeArgs: slices.Concat(flag, edgeArgs)})
}

func startRedis(t *testing.T, settings ...string) localserver.Redis {
	server := localserver.Redis{Dir: t.TempDir(), Address: spareAddress(t), Password: "secret", Settings: settings}
	process, err := server.Start(t.Context())
	st.Must(t, err)
	t.Cleanup(process.Stop)
	return server
}

// restartWithoutControl leaves the edge with nothing but its directory and Redis.
func restartWithoutControl(t *testing.T, s *stack.Stack) {
	edge := s.Edges[0]
	edge.Stop()
	s.Controls[0].Stop()
	st.Must(t, edge.Start(t.Context()))
	awaitRedis(t, &edge.Part, "pipit_edge_redis_up")
}

func awaitRedis(t *testing.T, part *stack.Part, gauge string) {
	t.Helper()
	st.Eventually(t, gauge+" is 1", func() bool { return st.Metric(t, part, gauge) == 1 })
}

func TestTwoInstallationsShareARedis(t *testing.T) {
	t.Parallel()
	shared := startRedis(t).URL()
	ours, theirs := onRedis(t, shared, "--trusted-proxies", "127.0.0.1"), onRedis(t, shared)
	for _, s := range []*stack.Stack{ours, theirs} {
		awaitRedis(t, &s.Controls[0].Part, "pipit_redis_up")
		awaitRedis(t, &s.Edges[0].Part, "pipit_edge_redis_up")
	}

	t.Run("a link's rate limit", func(t *testing.T) {
		for _, s := range []*stack.Stack{ours, theirs} {
			limit := st.Object{"requests": 1, "seconds": 3600}
			link := st.Create(t, s.API, st.Object{"code": "rush", "url": "https://example.com/", "rate_limit": limit})
			wantRedirect(t, st.Visit(t, s.Edges[0], "/rush"), link.URL)
			wantStatus(t, st.Visit(t, s.Edges[0], "/rush"), 429)
		}
	})
	t.Run("guesses at a password", func(t *testing.T) {
		try := func(s *stack.Stack, password string) stack.Answer {
			return st.Do(t, stack.Client{URL: s.Edges[0].URL}, "POST", "/locked", "password="+password,
				"Content-Type", "application/x-www-form-urlencoded")
		}
		for _, s := range []*stack.Stack{ours, theirs} {
			st.Create(t, s.API, st.Object{"code": "locked", "url": "https://example.com/", "password": "right"})
		}
		st.Eventually(t, "guessing is throttled", func() bool { return try(theirs, "wrong").Status == 429 })
		wantStatus(t, try(ours, "right"), 303)
	})
	t.Run("bans", func(t *testing.T) {
		const scanner = "203.0.113.9"
		banned := func(s *stack.Stack) bool {
			return strings.Contains(st.Do(t, s.API, "GET", "/v1/bans", nil).Body, scanner)
		}
		st.Eventually(t, "the scanner is banned", func() bool {
			for range 10 {
				st.Visit(t, ours.Edges[0], "/"+rand.Text(), "X-Forwarded-For", scanner)
			}
			return banned(ours)
		})
		if banned(theirs) {
			t.Error("the other installation lists the ban")
		}
	})
	t.Run("the cursor of repairs", func(t *testing.T) {
		st.Eventually(t, "each has its own", func() bool {
			return strings.Count(redis(t, &stack.Stack{RedisURL: shared}, "KEYS", "*repaired"), "repaired") == 2
		})
	})
	t.Run("links", func(t *testing.T) {
		st.Create(t, ours.API, st.Object{"code": "sale", "url": "https://example.com/ours"})
		st.Create(t, theirs.API, st.Object{"code": "sale", "url": "https://example.com/theirs"})
		st.Create(t, theirs.API, st.Object{"code": "private", "url": "https://example.com/private"})
		restartWithoutControl(t, ours)
		restartWithoutControl(t, theirs)
		wantRedirect(t, st.Visit(t, ours.Edges[0], "/sale"), "https://example.com/ours")
		wantRedirect(t, st.Visit(t, theirs.Edges[0], "/sale"), "https://example.com/theirs")
		wantStatus(t, st.Visit(t, ours.Edges[0], "/private"), 503)
	})
}

func TestANewEpochIsTheSameInstallation(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	awaitRedis(t, &s.Controls[0].Part, "pipit_redis_up")
	st.Call[st.Object](t, s.API, "POST", "/v1/invalidations", st.Object{"new_epoch": true})
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/"})
	st.Settle(t, s)
	restartWithoutControl(t, s)
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code), link.URL)
}

func TestARedisWithoutTracking(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string][]string{
		"renamed": {`rename-command CLIENT ""`},
		"denied":  {"user default on >secret ~pipit:* ~{pipit:* +@all -client|tracking -client|caching"},
		"RESP2":   {`rename-command HELLO ""`, `rename-command CLIENT ""`},
	} {
		t.Run(name, func(t *testing.T) {
			url := startRedis(t, settings...).URL()
			s := onRedis(t, url)
			awaitRedis(t, &s.Controls[0].Part, "pipit_redis_up")
			link := st.Create(t, s.API, st.Object{"url": "https://example.com/"})
			wantStatus(t, st.Do(t, s.API, "DELETE", "/v1/bans/203.0.113.9", nil), 404)
			// Only Redis's line counts, since the edge may not have reported yet.
			findings, _ := s.Command(t.Context(), "doctor", "--json", "--redis-url", url).Output()
			if !strings.Contains(string(findings), `{"level":"ok","subject":"Redis"`) {
				t.Errorf("doctor found %s", findings)
			}
			restartWithoutControl(t, s)
			wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code), link.URL)
		})
	}
}

package e2e

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/wire"
)

func report(t *testing.T, s *stack.Stack, status wire.EdgeStatus) {
	t.Helper()
	st.Call[st.Object](t, stack.Client{URL: s.Controls[0].Ops, Key: s.EdgeToken}, "POST", wire.PathStatus, status)
}

func TestASettingThatAnEdgeLacksIsRefused(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Controls: 2})
	const url = "https://example.com/"
	byOS := []st.Object{{"os": []string{"ios"}, "url": url}}
	st.Create(t, s.API, st.Object{"code": "routed", "url": url, "rules": byOS})
	st.Create(t, s.API, st.Object{"code": "plain", "url": url})

	lacks := []string{"link.redirect_status=307", "link.rules.os", "domain.root_url"}
	older := wire.EdgeStatus{ID: "older", Name: "frankfurt", Version: "v0.9"}
	older.Settings = slices.DeleteFunc(wire.KnownSettings(), func(s string) bool { return slices.Contains(lacks, s) })
	report(t, s, older)

	type edge struct {
		Name  string
		Lacks []string
	}
	var edges []edge
	st.Eventually(t, "both edges are listed", func() bool {
		edges = st.Call[listOf[edge]](t, s.API, "GET", "/v1/edges", nil).Items
		return len(edges) == 2
	})
	for _, e := range edges {
		if want := map[string][]string{"frankfurt": lacks}[e.Name]; !slices.Equal(e.Lacks, want) {
			t.Errorf("%s lacks %q, want %q", e.Name, e.Lacks, want)
		}
	}

	refused := []struct {
		method, path, field string
		body                st.Object
	}{
		{"POST", "/v1/links", "rules.os", st.Object{"url": url, "rules": byOS}},
		{"POST", "/v1/links", "redirect_status", st.Object{"url": url, "redirect_status": 307}},
		{"POST", "/v1/links/bulk", "rules.os", st.Object{"url": url, "rules": byOS}},
		{"PATCH", "/v1/links/plain", "rules.os", st.Object{"rules": byOS}},
		{"POST", "/v1/domains", "root_url", st.Object{"name": "new.example", "root_url": url}},
		{"PATCH", "/v1/domains/localhost", "root_url", st.Object{"root_url": url}},
	}
	for _, write := range refused {
		got := st.Do(t, s.API, write.method, write.path, write.body)
		wantWords(t, got.Body, `"status":409`, write.field+": ", "frankfurt", "v0.9")
	}
	st.Create(t, s.API, st.Object{"url": url, "redirect_status": 308})
	st.Call[st.Object](t, s.API, "PATCH", "/v1/links/routed", st.Object{"disabled": true})
	st.Eventually(t, "the other instance refuses too", func() bool {
		return st.Do(t, s.Controls[1].API, "POST", "/v1/links", refused[0].body).Status == http.StatusConflict
	})

	older.Settings = wire.KnownSettings()
	report(t, s, older)
	for _, write := range refused {
		st.Call[st.Object](t, s.API, write.method, write.path, write.body)
	}
}

// renaming makes control's answers look as if they had a setting of a later release.
type renaming struct{ http.ResponseWriter }

func (w renaming) Write(p []byte) (int, error) {
	p = bytes.ReplaceAll(p, []byte(`"forward_query"`), []byte(`"later_setting"`))
	return w.ResponseWriter.Write(bytes.ReplaceAll(p, []byte(`"root_url"`), []byte(`"next_one"`)))
}

func (w renaming) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func TestAnEdgeDoesNotServeASettingThatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Intercept: func(_ int, control http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { control.ServeHTTP(renaming{w}, r) })
	}})
	s.Redis.Stop() // so that all links come through the intercept
	const url = "https://example.com/"
	st.Call[st.Object](t, s.API, "POST", "/v1/domains", st.Object{"name": "later.example", "root_url": url})
	st.Create(t, s.API, st.Object{"code": "plain", "url": url, "domain": "later.example"})
	st.Create(t, s.API, st.Object{"code": "later", "url": url, "forward_query": true})
	st.Create(t, s.API, st.Object{"code": "known", "url": url, "forward_path": true})
	st.Settle(t, s)
	wantStatus(t, st.Visit(t, s.Edges[0], "/later"), 503)
	wantStatus(t, st.Visit(t, s.Edges[0], "/plain", "Host", "later.example"), 503)
	wantRedirect(t, st.Visit(t, s.Edges[0], "/known"), url)
}

func TestRedisServesEdgesOfTheFirstReleaseWhileThereAreAny(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	awaitRedis(t, &s.Controls[0].Part, "pipit_redis_up")
	const url, key = "https://example.com/", "pipit:link:1:sale"
	report(t, s, wire.EdgeStatus{ID: "released"})
	st.Create(t, s.API, st.Object{"code": "sale", "url": url + "first"})
	wantWords(t, redis(t, s, "GET", key), url+"first")
	st.Call[st.Object](t, s.API, "PATCH", "/v1/links/sale", st.Object{"url": url + "second"})
	wantWords(t, redis(t, s, "GET", key), url+"second")

	report(t, s, wire.EdgeStatus{ID: "released", Settings: wire.KnownSettings()})
	st.Create(t, s.API, st.Object{"code": "new", "url": url})
	st.Call[st.Object](t, s.API, "PATCH", "/v1/links/sale", st.Object{"url": url + "third"})
	if left := redis(t, s, "KEYS", "pipit:link:*"); strings.Trim(left, "[]") != "" {
		t.Errorf("after the upgrade Redis has %s", left)
	}
}

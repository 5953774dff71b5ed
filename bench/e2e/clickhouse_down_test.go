package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestLinksWorkWithoutClickHouse(t *testing.T) {
	t.Parallel()
	for name, clickHouse := range map[string]http.HandlerFunc{
		"that hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"that is silent": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			down := httptest.NewServer(clickHouse)
			t.Cleanup(down.Close)
			args := append([]string{"--clickhouse-url", down.URL}, allowReceivers...)
			linksWorkUncounted(t, st.Start(t, stack.Options{Edges: -1, ControlArgs: args}))
		})
	}
}

func linksWorkUncounted(t *testing.T, s *stack.Stack) {
	const unknown = `"clicks":null,"bots":null`
	hook := newReceiver(t, s.API, "link.changed").start()
	st.Create(t, s.API, st.Object{"url": "https://example.com/", "code": "sale"})
	yourls := "/yourls-api.php?format=json&action=url-stats&shorturl=sale&signature=" + s.AdminKey
	for _, call := range []struct{ method, path, body, want string }{
		{"GET", "/v1/links/sale", "", unknown},
		{"GET", "/v1/links", "", unknown},
		{"PATCH", "/v1/links/sale", `{"title": "Sale"}`, unknown},
		{"GET", "/rest/v3/short-urls/sale", "", `"visitsSummary":null`},
		{"GET", yourls, "", `"clicks":null`},
	} {
		got := st.Do(t, s.API, call.method, call.path, call.body, "X-Api-Key", s.AdminKey)
		if got.Status != http.StatusOK || !strings.Contains(got.Body, call.want) {
			t.Fatalf("%s %.40s: got %s, want %s", call.method, call.path, got, call.want)
		}
	}
	wantWords(t, hook.await("link.changed", "sale").body, unknown)
	shown, err := s.Command(t.Context(), "links", "get", "sale").CombinedOutput()
	st.Must(t, err)
	wantWords(t, string(shown), "unknown")
}

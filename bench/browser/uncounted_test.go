package browser

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestLinksShowWithoutClickHouse(t *testing.T) {
	t.Parallel()
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	down := httptest.NewServer(http.HandlerFunc(hangUp))
	t.Cleanup(down.Close)
	s := st.Start(t, stack.Options{Edges: -1, ControlArgs: []string{"--clickhouse-url", down.URL}})
	st.Create(t, s.API, st.Object{"url": "https://example.com/", "code": "sale"})
	axe, b := readAxe(t), openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	b.awaitText(".clicks", "Clicks unknown")
	b.inspect("links-uncounted", axe)
	b.open("/links/edit?code=sale")
	b.awaitText(".facts", "Unknown")
	b.inspect("editor-uncounted", axe)

	// An export with no counts would import as links that nobody has clicked.
	got, err := s.API.Do(t.Context(), "GET", "/v1/export", nil)
	if err == nil && got.Status != http.StatusServiceUnavailable {
		t.Errorf("the export is %s", got)
	}
}

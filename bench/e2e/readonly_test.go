package e2e

import (
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAReadOnlyDatabaseIsCalledSo(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	if s.DropDatabase != nil {
		t.Skip("the setting would reach the other tests on a shared server")
	}
	link := st.Create(t, s.API, st.Object{"url": "https://example.com/"})
	key := st.Call[struct{ Key string }](t, s.API, "POST", "/v1/keys", st.Object{"name": "unused"}).Key
	db := database(t, s)
	turn := func(setting, readiness string) {
		for _, statement := range []string{
			"SET default_transaction_read_only = off",
			"ALTER SYSTEM SET default_transaction_read_only = " + setting,
			"SELECT pg_reload_conf()",
		} {
			_, err := db.Exec(t.Context(), statement)
			st.Must(t, err)
		}
		st.Eventually(t, "/readyz says "+readiness, func() bool {
			got := st.Do(t, stack.Client{URL: s.Controls[0].Ops}, "GET", "/readyz", nil)
			return got.Status == 200 && got.Body == readiness+"\n"
		})
	}

	turn("on", "ready, but the database is read-only")
	for _, write := range []struct {
		method, path string
		body         st.Object
	}{
		{"POST", "/v1/links", st.Object{"url": "https://example.com/new"}},
		{"PATCH", "/v1/links/" + link.Code, st.Object{"title": "new"}},
		{"POST", "/v1/keys", st.Object{"name": "new"}},
	} {
		got := st.Do(t, s.API, write.method, write.path, write.body)
		wantStatus(t, got, 503)
		wantWords(t, got.Body, "the database is read-only")
	}
	wantStatus(t, st.Do(t, stack.Client{URL: s.API.URL, Key: key}, "GET", "/v1/links", nil), 200)
	wantRedirect(t, st.Visit(t, s.Edges[0], "/"+link.Code), link.URL)
	findings, err := s.Command(t.Context(), "doctor", "--database-url", s.DatabaseURL).Output()
	if err == nil || strings.Count(string(findings), "is read-only") != 2 {
		t.Errorf("doctor ended with %v after %s", err, findings)
	}

	turn("off", "ready")
	st.Create(t, s.API, st.Object{"url": "https://example.com/new"})
}

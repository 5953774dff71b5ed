package browser

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestFormsDoWhatTheySay(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	operator, viewer := join(t, s.API, "admin@example.com", "operator"), join(t, s.API, "viewer@example.com", "viewer")
	st.Create(t, s.API, st.Object{"url": "https://example.com/old?id=7", "code": "one", "campaign": "launch", "tags": []string{"old"}})
	const link, domain = "/v1/links/one", "?name=go.example.com"

	for _, c := range []struct {
		path       string
		form       []string
		read, text string
	}{
		{"/links/many", []string{"link", "localhost/one", "action", "tag", "value", "new"}, link, `["old","new"]`},
		{"/links/many", []string{"link", "localhost/one", "action", "untag", "value", "old"}, link, `["new"]`},
		{"/campaigns/end?name=launch", []string{"ends_at", "2999-01-02T03:04"}, "/v1/campaigns/launch", "2999-01-0"},
		{"/campaigns/order?name=launch", []string{"action", "retarget", "url", "https://example.com/new", "keep_query", "on"}, "/v1/campaigns/launch/jobs", `"keep_query":true`},
		{"/settings/domains", []string{"name", "go.example.com", "case_insensitive", "on"}, "/v1/domains/go.example.com", `"case_insensitive":true`},
		{"/settings/domains/edit" + domain, []string{"root_url", "https://example.com/home", "assetlinks", "[1]"}, "/v1/domains/go.example.com", `"assetlinks":[1]`},
		{"/settings/domains/delete" + domain, nil, "/v1/domains/go.example.com", `"status":404`},
		{"/settings/policy", []string{"blocked_hosts", "a.example.org\r\nb.example.org"}, "/v1/policy", `["a.example.org","b.example.org"]`},
		{"/settings/review", []string{"code", "one", "action", "block"}, link, `"status":"blocked"`},
		{"/settings/review", []string{"code", "one", "action", "release"}, link, `"status":"active"`},
		{"/settings/members/role", []string{"id", "2", "becomes", "editor"}, "/v1/members", `"role":"editor"`},
		{"/links/delete?code=one", nil, "/v1/links", `"items":[]`},
	} {
		want(t, operator.post(c.path, c.form...), http.StatusSeeOther, "")
		if got := st.Do(t, s.API, "GET", c.read, nil); !strings.Contains(got.Body, c.text) {
			t.Errorf("after %s, %s gives %s", c.path, c.read, got)
		}
	}
	want(t, operator.post("/settings/domains", "name", "not a domain"), http.StatusUnprocessableEntity, `id="r-name" class="error"`)
	want(t, operator.get("/analytics/clicks.csv?period=7d"), http.StatusOK, "time,domain,code")
	want(t, operator.get("/links/qr?code=missing&format=png"), http.StatusNotFound, "")

	key := stack.Client{URL: s.API.URL, Key: regexp.MustCompile(`pipit_\w{52}`).FindString(operator.post("/settings/keys", "name", "shop", "role", "viewer").Body)}
	want(t, st.Do(t, key, "GET", "/v1/me", nil), http.StatusOK, `"viewer"`)
	want(t, operator.post("/settings/keys/revoke", "id", "1"), http.StatusSeeOther, "")
	want(t, st.Do(t, key, "GET", "/v1/me", nil), http.StatusUnauthorized, "")

	want(t, operator.post("/settings/members/remove", "id", "2"), http.StatusSeeOther, "")
	want(t, viewer.get("/links"), http.StatusSeeOther, "/sign-in")
	want(t, operator.post("/settings/workspaces", "name", "Wholesale"), http.StatusSeeOther, "")
	want(t, operator.get("/settings/members"), http.StatusOK, "No members yet")
}

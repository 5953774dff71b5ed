package e2e

import (
	"net/http"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestAPostGoesOnUnlessItAnswersOneOfTheEdgesForms(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	const url = "https://example.com/hook"
	st.Create(t, s.API, st.Object{"code": "keeps", "url": url, "redirect_status": 307})
	st.Create(t, s.API, st.Object{"code": "plain", "url": url})
	for _, c := range []struct {
		what, path, form, site string
		status                 int
	}{
		{"a password for a link that has lost its own", "/keeps", "password=secret", "same-origin", http.StatusSeeOther},
		{"the same for a 302", "/plain", "password=secret", "same-origin", http.StatusSeeOther},
		{"a confirmation for a link that no longer asks", "/plain", "", "same-origin", http.StatusSeeOther},
		{"the same with an attempt", "/keeps", "attempt=A", "same-origin", http.StatusSeeOther},
		{"another site's sign-in form", "/keeps", "password=secret", "cross-site", http.StatusTemporaryRedirect},
		{"a program's password", "/keeps", "password=secret", "", http.StatusTemporaryRedirect},
		{"a program's own challenge", "/keeps", "challenge=ping", "", http.StatusTemporaryRedirect},
	} {
		if got := post(t, s.Edges[0], c.path, c.form, "Sec-Fetch-Site", c.site); got.Status != c.status || got.Location() != url {
			t.Errorf("%s: got %.80s, want %d", c.what, got, c.status)
		}
	}
}

package browser

import (
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestPagesShowGoneVisitsAndInternationalDomains(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	admin := join(t, s.API, "admin@example.com", "admin")
	st.Create(t, s.API, st.Object{"code": "once", "url": "https://bücher.example/a%20manual", "max_clicks": 1})
	st.Create(t, s.API, st.Object{"url": "https://\u0430pple.example/"})
	for range 3 {
		st.Visit(t, s.Edges[0], "/once")
	}
	st.Eventually(t, "the 410s are counted", func() bool {
		return st.Call[struct{ Gone int }](t, s.API, "GET", "/v1/links/once", nil).Gone == 2
	})
	for _, text := range []string{"bücher.example/a%20manual", "xn--pple-43d.example", "2 visits got 410"} {
		want(t, admin.get("/links"), 200, text)
	}
	for _, path := range []string{"/analytics", "/analytics?code=once"} {
		want(t, admin.get(path), 200, `<span id="total-gone">2</span>`)
	}
}

package browser

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// staleRequest returns what a page's link or form for a path asks for, with the form's hidden values.
func (m member) staleRequest(page, path string) (target string, hidden url.Values) {
	m.t.Helper()
	pattern := `(?s)href="(` + path + `[^"]*)"|action="(` + path + `[^"]*)"(.*?)</form>`
	found := regexp.MustCompile(pattern).FindStringSubmatch(m.get(page).Body)
	if found == nil {
		m.t.Fatalf("%s has nothing for %s", page, path)
	}
	hidden = url.Values{}
	inputs := regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)
	for _, input := range inputs.FindAllStringSubmatch(found[3], -1) {
		hidden.Set(input[1], html.UnescapeString(input[2]))
	}
	return html.UnescapeString(found[1] + found[2]), hidden
}

func TestAStaleTabKeepsToWhatItShowed(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	m := join(t, s.API, "admin@example.com", "operator")
	other := fmt.Sprint(st.Call[struct{ ID int }](t, s.API, "POST", "/v1/workspaces", st.Object{"name": "Other"}).ID)
	for _, in := range []string{"1", other} {
		link := st.Object{"url": "https://example.com/", "campaign": "spring"}
		st.Call[st.Object](t, s.API, "POST", "/v1/links?workspace_id="+in, link)
	}
	enter := func(workspace string) {
		want(t, m.post("/settings/workspaces/switch", "id", workspace), http.StatusSeeOther, "")
	}

	t.Run("a cost is saved by merge", func(t *testing.T) {
		target, hidden := m.staleRequest("/campaigns/view?name=spring", "/campaigns/cost")
		save := func(cost string) stack.Answer { return m.post(target, "shown", hidden.Get("shown"), "cost", cost) }
		theirs := st.Object{"cost": st.Object{"currency": "EUR", "amount": 123400}}
		st.Call[st.Object](t, s.API, "PATCH", "/v1/campaigns/spring", theirs)
		want(t, save("5 EUR"), http.StatusConflict, "1,234.00 EUR")
		want(t, save(""), http.StatusSeeOther, "")
		wantCount(t, s.API, "/v1/campaigns/spring", "123400", 1)
		target, hidden = m.staleRequest("/campaigns/view?name=spring", "/campaigns/cost")
		want(t, save("5 EUR"), http.StatusSeeOther, "")
		wantCount(t, s.API, "/v1/campaigns/spring", `"amount":500`, 1)
	})

	t.Run("a download is never another workspace's", func(t *testing.T) {
		for _, c := range [][3]string{
			{"/transfer", "/transfer/export", ""},
			{"/analytics", "/analytics/clicks.csv", ""},
			{"/conversions", "/conversions/conversions.csv", ""},
			{"/campaigns/recipients?name=spring", "/campaigns/recipients.csv", ""},
			{"/campaigns/print?name=spring", "/campaigns/print", "/file"},
		} {
			target, hidden := m.staleRequest(c[0], c[1])
			if len(hidden) > 0 {
				target += c[2] + "?format=svg&" + hidden.Encode()
			}
			want(t, m.get(target), http.StatusOK, "")
			enter(other)
			want(t, m.get(target), http.StatusConflict, "another tab")
			enter("1")
		}
	})

	t.Run("a form that waited for a sign-in is done in its workspace", func(t *testing.T) {
		enter(other)
		target, _ := m.staleRequest("/links/new", "/links/new")
		m.post("/sign-out")
		answer := m.post("/sign-in", "email", "admin@example.com", "password", password, "held_target", target)
		m.cookie, _, _ = strings.Cut(answer.Header.Get("Set-Cookie"), ";")
		want(t, m.post(target, "url", "https://example.com/held"), http.StatusSeeOther, "")
		wantCount(t, s.API, "/v1/links?workspace_id="+other, "/held", 1)
	})
}

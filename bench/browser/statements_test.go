package browser

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// site is one stack, with one person at a browser and at a script.
type site struct {
	*stack.Stack
	tab    *tab
	editor member
	axe    string
}

func TestWhatPagesStateIsTrue(t *testing.T) {
	t.Parallel()
	axe := readAxe(t)
	s := st.Start(t, stack.Options{EdgeArgs: []string{"--trusted-proxies", "127.0.0.1"}})
	b := openTab(t, s.API.URL)
	b.open(invite(t, s.API, st.Object{}))
	b.signIn()
	on := site{s, b, join(t, s.API, "editor@example.com", "editor"), axe}
	for name, test := range map[string]func(site, *testing.T){
		"counts follow a variant":   site.countsFollow,
		"history":                   site.historyIsTrue,
		"a deleted link's fallback": site.fallbacksEnd,
		"the edge's pages":          site.edgePagesAreTrue,
	} {
		t.Run(name, func(t *testing.T) {
			b.t, on.editor.t = t, t
			test(on, t)
		})
	}
}

func splitOf(names ...string) (variants []st.Object) {
	for _, name := range names {
		variants = append(variants, st.Object{"url": "https://example.com/" + name})
	}
	return variants
}

// ruleCounts returns a link's clicks by rule, as in "rule 1: A=3".
func (s site) ruleCounts(t *testing.T, query string) string {
	var counts []string
	stats := st.Call[struct {
		Breakdowns map[string][]struct {
			Value  string
			Clicks int
		}
	}](t, s.API, "GET", "/v1/links/ab/stats"+query, nil)
	for _, share := range stats.Breakdowns["rule"] {
		counts = append(counts, fmt.Sprintf("%s=%d", share.Value, share.Clicks))
	}
	slices.Sort(counts)
	return strings.Join(counts, ", ")
}

// clickUntil visits the link from new addresses until it is enough, and adds up the clicks of each variant.
func (s site) clickUntil(t *testing.T, clicks map[string]int, enough func() bool) {
	st.Settle(t, s.Stack)
	st.Eventually(t, "each variant has had its visitors", func() bool {
		from := fmt.Sprint("198.51.100.", clicks["all"]%250)
		to := st.Visit(t, s.Edges[0], "/ab", "X-Forwarded-For", from).Location()
		clicks[strings.TrimPrefix(to, "https://example.com/")]++
		clicks["all"]++
		return enough()
	})
	st.Eventually(t, "the clicks are counted", func() bool {
		return st.Call[stack.Link](t, s.API, "GET", "/v1/links/ab", nil).Clicks == int64(clicks["all"])
	})
}

func (s site) countsFollow(t *testing.T) {
	b, n := s.tab, map[string]int{}
	wantCounts := func(query, format string, counts ...any) {
		t.Helper()
		if got, want := s.ruleCounts(t, query), fmt.Sprintf(format, counts...); got != want {
			t.Errorf("the counts are %q, want %q", got, want)
		}
	}
	st.Create(t, s.API, st.Object{"code": "ab", "url": "https://example.com/", "rules": []st.Object{
		{"split": splitOf("a", "b", "c")},
	}})
	s.clickUntil(t, n, func() bool {
		return min(n["a"], n["b"], n["c"]) > 0 && n["a"] != n["b"] && n["b"] != n["c"] && n["a"] != n["c"]
	})

	// In the editor even a new address keeps the clicks.
	b.open("/links/edit?code=ab")
	b.click(".variant [data-remove]")
	b.fill("rules[0].name", "Headline")
	b.fill("rules[0].split[1].url", "https://example.com/c2")
	b.follow("#save")
	wantCounts("", "Headline: A=%d, Headline: B=%d, rule 1: A (removed)=%d", n["b"], n["c"], n["a"])
	wantCounts("?rule="+url.QueryEscape("Headline: A"), "Headline: A=%d", n["b"])
	wantCounts("?rule="+url.QueryEscape("rule 1: A (removed)"), "rule 1: A (removed)=%d", n["a"])
	b.open("/analytics?code=ab")
	b.want("[...document.querySelectorAll('#tests strong')].map(n => n.textContent)", fmt.Sprint(n["b"], ",", n["c"]))

	// A client with no IDs moves the rule, takes its name away, and adds a variant where the removed one was.
	st.Call[st.Object](t, s.API, "PATCH", "/v1/links/ab", st.Object{"rules": []st.Object{
		{"country": []string{"AQ"}, "block": true}, {"split": splitOf("d", "c2", "b")},
	}})
	s.clickUntil(t, n, func() bool { return n["d"] > 0 })
	wantCounts("", "rule 1: A (removed)=%d, rule 2: A=%d, rule 2: B=%d, rule 2: C=%d",
		n["a"], n["d"], n["c"]+n["c2"], n["b"])
	want(t, st.Do(t, s.API, "GET", "/v1/clicks?code=ab", nil), http.StatusOK, `"rule":"rule 2: A"`)
	want(t, st.Do(t, s.API, "GET", "/v1/export", nil), http.StatusOK, `{"id":"A (2)","url":"https://example.com/d"}`)

	b.open("/links/history?code=ab")
	for _, text := range []string{"Rule 1, variant A, removed", "Rule 1, name", "country AQ → block"} {
		want(t, s.editor.get("/links/history?code=ab"), http.StatusOK, text)
	}
	b.inspect("rule-history", s.axe)
	st.Call[st.Object](t, s.API, "POST", "/v1/links/ab/restore", st.Object{"version": 1})
	wantCounts("", "rule 1: A (2) (removed)=%d, rule 1: A=%d, rule 1: B=%d, rule 1: C=%d",
		n["d"], n["a"], n["b"], n["c"]+n["c2"])
}

func (s site) historyIsTrue(t *testing.T) {
	const path = "/v1/links/kept"
	st.Create(t, s.API, st.Object{"code": "kept", "url": "https://example.com/", "password": "first"})
	for _, patch := range []st.Object{{"title": "A", "password": "second"}, {"title": "B"}, {"password": nil}} {
		st.Call[st.Object](t, s.API, "PATCH", path, patch)
	}
	type page struct {
		Items      []struct{ Changed []string }
		NextCursor string `json:"next_cursor"`
	}
	var cursor string
	for _, changed := range []string{"[password]", "[title]", "[password title]", "[password url]"} {
		got := st.Call[page](t, s.API, "GET", path+"/history?limit=1&cursor="+cursor, nil)
		if fmt.Sprint(got.Items[0].Changed) != changed {
			t.Errorf("a page's last entry has changed %v, want %s", got.Items[0].Changed, changed)
		}
		cursor = got.NextCursor
	}
	s.tab.open("/links/history?code=kept")
	s.tab.want("[...document.querySelectorAll('.changes ins')].map(n => n.textContent)",
		"Removed,B,Replaced,A,Set,https://example.com/")
	s.tab.follow(`button[name=id][value="1"]`)
	s.tab.awaitText("#toasts", "does not bring back that version's password")
	s.tab.inspect("restored", s.axe)
}

func (s site) fallbacksEnd(t *testing.T) {
	b := s.tab
	wantVisit := func(code string, status int) {
		t.Helper()
		st.Settle(t, s.Stack)
		want(t, st.Visit(t, s.Edges[0], "/"+code), status, "")
	}
	for _, code := range []string{"now", "later"} {
		st.Create(t, s.API, st.Object{
			"code": code, "url": "https://example.com/", "fallback_url": "https://example.com/f",
		})
	}
	want(t, s.editor.post("/links/fallbacks/end?code=now"), http.StatusConflict, "not deleted")
	b.open("/links/edit?code=now")
	b.follow("aside button.danger")
	b.awaitText("#question", "go on to https://example.com/f")
	b.inspect("delete-with-fallback", s.axe)
	b.click("#f-end_fallback")
	b.follow("#confirm")
	wantVisit("now", http.StatusGone)

	want(t, s.editor.post("/links/delete?code=later"), http.StatusSeeOther, "")
	wantVisit("later", http.StatusFound)
	b.open("/analytics?code=later")
	b.awaitText("main", "its visitors go on to example.com/f")
	b.inspect("deleted", s.axe)
	b.open("/links")
	b.follow(`main [href="/links/fallbacks"]`)
	b.want("document.querySelectorAll('.items li').length", "1")
	b.inspect("fallbacks", s.axe)
	b.follow(".items button")
	b.follow("#confirm")
	b.awaitText("main", "No deleted link redirects")
	wantVisit("later", http.StatusGone)
}

func (s site) edgePagesAreTrue(t *testing.T) {
	for code, settings := range map[string]st.Object{
		"ask": {"confirm_page": true}, "once": {"confirm_page": true, "max_clicks": 1},
		"all": {"rules": []st.Object{{"split": splitOf("x", "y")}}}, "soon": {"starts_at": "2999-01-01T00:00:00Z"},
	} {
		settings["code"], settings["url"] = code, "https://example.com/nobody"
		st.Create(t, s.API, settings)
	}
	for language, words := range map[string]struct{ limit, typing string }{
		"en": {"limited", "typing"}, "zh": {"有限", "输入"},
	} {
		page := func(path string) stack.Answer { return st.Visit(t, s.Edges[0], path, "Accept-Language", language) }
		want(t, page("/once"), http.StatusOK, words.limit)
		want(t, page("/all+"), http.StatusOK, page("/all").Location())
		want(t, page("/soon"), http.StatusNotFound, page("/unknown").Body)
		for path, untrue := range map[string]string{
			"/ask": words.limit, "/ask+": words.limit, "/all+": "nobody", "/soon": words.typing,
		} {
			if strings.Contains(page(path).Body, untrue) {
				t.Errorf("%s says %q", path, untrue)
			}
		}
	}
}

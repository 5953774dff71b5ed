package e2e

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestALinksSettingsWorkTogether(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{
		Edges: 2, ControlArgs: append([]string{"--allowed-schemes", "http,https,shop"}, st.CheckLoopback...),
	})
	for name, test := range map[string]func(*testing.T, console){
		"a guarded URL is not fetched for its twin": guardedURLsOfTwinsAreWithheld,
		"wrong passwords leave the rate limit":      wrongPasswordsLeaveTheRateLimit,
		"a click has one ID, and a preview none":    clickIDsOnEdgePages,
		"explain knows an unknown country":          explainOfAnUnknownCountry,
	} {
		t.Run(name, func(t *testing.T) { test(t, newConsole(t, s)) })
	}
}

// This workspace has checks on, so its links must lead only to the test's own site.
func guardedURLsOfTwinsAreWithheld(t *testing.T, c console) {
	site := st.NewSite(t)
	once := func(path, id string, disabled bool) {
		st.Create(t, c.Client, st.Object{
			"url": site.URL + path, "max_clicks": 1, "external_id": id, "disabled": disabled,
		})
	}
	once("/gift/ann", "ann", false)
	once("/ended", "", true)
	once("/gift/eve", "eve", false)
	once("/shared", "bob", false)
	once("/shared", "eve", true)
	for code, path := range map[string]string{"twin-ann": "/gift/ann", "twin-ended": "/ended", "other": "/other"} {
		st.Create(t, c.Client, st.Object{"code": code, "url": site.URL + path})
	}
	c.run("workspaces set --health-checks")
	c.awaitHealth("other", "ok")
	c.awaitHealth("twin-ann", "skipped")
	c.awaitHealth("twin-ended", "skipped")
	if asked := slices.Compact(site.Requests()); !slices.Equal(asked, []string{"/other"}) {
		t.Errorf("the site was asked for %q", asked)
	}

	db := database(t, c.s)
	withheld := func() (n int) {
		const count = `SELECT count(*) FROM destinations WHERE workspace_id = $1 AND withheld_at IS NOT NULL`
		st.Must(t, db.QueryRow(t.Context(), count, c.ID).Scan(&n))
		return n
	}
	if n := withheld(); n != 4 {
		t.Errorf("%d pages are withheld, want 4", n)
	}
	st.Call[st.Object](t, c.Client, "POST", "/v1/erasures", st.Object{"external_ids": []string{"eve"}})
	st.Eventually(t, "the digest of eve's own URL is erased", func() bool { return withheld() == 3 })
}

func wrongPasswordsLeaveTheRateLimit(t *testing.T, c console) {
	link := st.Create(t, c.Client, st.Object{
		"url": "https://example.com/", "password": "open", "max_clicks": 5,
		"rate_limit": st.Object{"requests": 1, "seconds": 86400},
	})
	guess := func(edge int, password string) stack.Answer {
		return st.Do(t, stack.Client{URL: c.s.Edges[edge].URL}, "POST", "/"+link.Code, "password="+password,
			"Content-Type", "application/x-www-form-urlencoded")
	}
	wantStatus(t, guess(0, "opne"), http.StatusForbidden)
	wantStatus(t, guess(1, "opem"), http.StatusForbidden)
	wantStatus(t, guess(0, "open"), http.StatusSeeOther)
	wantStatus(t, guess(1, "open"), http.StatusTooManyRequests)
	if spent := st.Call[stack.Link](t, c.Client, "GET", "/v1/links/"+link.Code, nil).Spent; spent != 1 {
		t.Errorf("%d clicks are spent, want 1", spent)
	}
}

func clickIDsOnEdgePages(t *testing.T, c console) {
	const store = "https://store.example/"
	link := st.Create(t, c.Client, st.Object{
		"url": "https://shop.example/", "track_conversions": true, "rules": []st.Object{
			{"os": []string{"ios"}, "url": "shop://home"},
			{"os": []string{"android"}, "url": "shop://home", "fallback_url": store},
		},
	})
	edge, path := c.s.Edges[0], "/"+link.Code
	page := st.Visit(t, edge, path).Body
	id := regexp.MustCompile(`\?pipit_id=[\w-]+"`).FindString(page)
	wantWords(t, page, "pipit_id", `href="shop://home`+id, `href="https://shop.example/`+id)
	wantWords(t, st.Visit(t, edge, path, "User-Agent", androidAgent).Body, `href="`+store+`"`)
	if preview := st.Visit(t, edge, path+"+"); preview.Status != 200 || strings.Contains(preview.Body, "pipit_id") {
		t.Errorf("the preview, which counts no click, is %s", preview)
	}
}

func explainOfAnUnknownCountry(t *testing.T, c console) {
	link := st.Create(t, c.Client, st.Object{"url": "https://example.com/", "rules": []st.Object{
		{"country": []string{"unknown"}, "block": true},
	}})
	path := "/v1/links/" + link.Code + "/explain"
	wantStatus(t, st.Visit(t, c.s.Edges[0], "/"+link.Code), http.StatusForbidden)
	wantFields(t, st.Call[st.Object](t, c.Client, "POST", path, st.Object{"country": "unknown"}), `"status": 403`)
	wantFault(t, st.Do(t, c.Client, "POST", path, st.Object{"country": "Germany"}), "country", "")
}

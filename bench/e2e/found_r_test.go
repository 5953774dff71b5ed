package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestUndoBringsBackTheFallbackOfALinkDeletedAfterTheRewrite(t *testing.T) {
	t.Parallel()
	c := newConsole(t, st.Start(t, stack.Options{}))
	st.Create(t, c.Client, st.Object{"code": "ended", "url": "https://example.com/", "fallback_url": oldSite + "/over"})
	job := c.object(moveSite + " --yes")
	c.run("links delete ended")
	t.Log(c.run(fmt.Sprint("rewrites undo ", job["id"])))
	st.Settle(t, c.s)
	wantRedirect(t, st.Visit(t, c.s.Edges[0], "/ended"), oldSite+"/over")
}

func TestTwoRewritesOfADeletedLinksFallbackAreUndoneInTurn(t *testing.T) {
	t.Parallel()
	c := newConsole(t, st.Start(t, stack.Options{}))
	st.Create(t, c.Client, st.Object{"code": "ended", "url": "https://example.com/", "fallback_url": oldSite + "/over"})
	c.run("links delete ended")
	first := c.object(moveSite + " --yes")
	second := c.object("links rewrite --yes --from " + newSite + " --to https://third.example")
	c.run(fmt.Sprint("rewrites undo ", second["id"]))
	t.Log(c.run(fmt.Sprint("rewrites undo ", first["id"])))
	st.Settle(t, c.s)
	wantRedirect(t, st.Visit(t, c.s.Edges[0], "/ended"), oldSite+"/over")
}

// wantTwinUnfetched makes a guarded link and a plain one with the same URL, and turns health checks on.
func wantTwinUnfetched(t *testing.T, guarded st.Object) {
	t.Helper()
	c, site := newConsole(t, st.Start(t, stack.Options{ControlArgs: st.CheckLoopback})), st.NewSite(t)
	guarded["url"] = site.URL + "/gift/ann"
	st.Create(t, c.Client, guarded)
	st.Create(t, c.Client, st.Object{"code": "twin", "url": guarded["url"]})
	st.Create(t, c.Client, st.Object{"code": "other", "url": site.URL + "/other"})
	c.run("workspaces set --health-checks")
	c.awaitHealth("other", "ok")
	if asked := site.Requests(); slices.Contains(asked, "/gift/ann") {
		t.Errorf("the site was asked for %q", asked)
	}
}

func TestAPersonalGuardedURLIsNotFetchedForAnotherLink(t *testing.T) {
	t.Parallel()
	wantTwinUnfetched(t, st.Object{"max_clicks": 1, "external_id": "ann"})
}

func TestADisabledGuardedLinksURLIsNotFetchedForAnotherLink(t *testing.T) {
	t.Parallel()
	wantTwinUnfetched(t, st.Object{"max_clicks": 1, "disabled": true})
}

func TestWrongPasswordsDoNotUseUpALinksRateLimit(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	st.Create(t, s.API, st.Object{
		"code": "door", "url": "https://example.com/", "password": "open",
		"rate_limit": st.Object{"requests": 2, "seconds": 86400},
	})
	guess := func(password string) stack.Answer {
		return st.Do(t, stack.Client{URL: s.Edges[0].URL}, "POST", "/door", "password="+password,
			"Content-Type", "application/x-www-form-urlencoded")
	}
	wantStatus(t, guess("opne"), http.StatusForbidden)
	wantStatus(t, guess("opem"), http.StatusForbidden)
	wantStatus(t, guess("open"), http.StatusSeeOther)
}

func TestALoopThroughAForwardedPathIsRefused(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	short := s.Edges[0].URL
	st.Create(t, s.API, st.Object{"code": "manual", "url": short + "/guide", "forward_path": true})
	got := st.Do(t, s.API, "POST", "/v1/links", st.Object{"code": "guide/start", "url": short + "/manual/start"})
	if got.Status != http.StatusUnprocessableEntity {
		t.Errorf("got %d; /guide/start leads to %s, and that to %s", got.Status,
			st.Visit(t, s.Edges[0], "/guide/start").Location(), st.Visit(t, s.Edges[0], "/manual/start").Location())
	}
}

func TestCampaignJobsLeaveNoTrackedLinkWithAClickIDOfItsOwn(t *testing.T) {
	t.Parallel()
	c := newConsole(t, st.Start(t, stack.Options{}))
	const copied = "https://shop.example/?pipit_id=copied"
	st.Create(t, c.Client, st.Object{"code": "tracked", "url": copied, "campaign": "tracked"})
	st.Create(t, c.Client, st.Object{
		"code": "moved", "url": "https://shop.example/", "campaign": "moved", "track_conversions": true,
	})
	_ = c.command("campaigns track tracked").Run() // either job may refuse
	_ = c.command("campaigns retarget moved " + copied).Run()
	st.Settle(t, c.s)
	for _, code := range []string{"tracked", "moved"} {
		if location := st.Visit(t, c.s.Edges[0], "/"+code).Location(); strings.Count(location, "pipit_id") > 1 {
			t.Errorf("%s leads to %s", code, location)
		}
		wantStatus(t, st.Do(t, c.Client, "PATCH", "/v1/links/"+code, st.Object{"disabled": true}), http.StatusOK)
	}
}

func TestThePreviewPageGivesOutNoClickID(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	st.Create(t, s.API, st.Object{"code": "sale", "url": "https://shop.example/", "track_conversions": true})
	if _, id, found := strings.Cut(st.Visit(t, s.Edges[0], "/sale+").Body, "pipit_id="); found {
		t.Errorf("the page, which counts no click, has the ID %.60s", id)
	}
}

func TestAVisitorWithoutTheAppReachesTheWebPageWithAClickID(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{ControlArgs: []string{"--allowed-schemes", "https,shop"}})
	st.Create(t, s.API, st.Object{
		"code": "get", "url": "https://shop.example/", "track_conversions": true,
		"rules": []st.Object{{"os": []string{"ios"}, "url": "shop://home"}},
	})
	page := st.Visit(t, s.Edges[0], "/get").Body
	wantWords(t, page, `href="shop://home?pipit_id=`)
	if !strings.Contains(page, `href="https://shop.example/?pipit_id=`) {
		t.Error("the link's own url has no click ID")
	}
}

func TestExplainKnowsAVisitorOfUnknownCountry(t *testing.T) {
	t.Parallel()
	c := newConsole(t, st.Start(t, stack.Options{}))
	st.Create(t, c.Client, st.Object{"code": "where", "url": "https://example.com/", "rules": []st.Object{
		{"country": []string{"unknown"}, "block": true},
	}})
	wantStatus(t, st.Visit(t, c.s.Edges[0], "/where"), http.StatusForbidden)
	wantFields(t, c.object("links explain where --country unknown"), `"status": 403`)
}

func TestARetargetKeepsALinksOwnQRParameter(t *testing.T) {
	t.Parallel()
	c := newConsole(t, st.Start(t, stack.Options{}))
	st.Create(t, c.Client, st.Object{"code": "poster", "url": oldSite + "/?qr=1&a=2", "campaign": "spring"})
	c.run("campaigns retarget spring " + newSite + "/ --keep-query")
	st.Settle(t, c.s)
	wantRedirect(t, st.Visit(t, c.s.Edges[0], "/poster"), newSite+"/?qr=1&a=2")
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestCampaignsSayWhatTheyDid(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	for name, test := range map[string]func(desk){
		"retarget":      retargetReports,
		"enable":        enableUndoesDisable,
		"namesake":      namesakeStartsEmpty,
		"imported":      importedCountsAreInTotals,
		"long rankings": longRankingsAreJoined,
		"uploads":       uploadsReport,
	} {
		t.Run(name, func(t *testing.T) { test(desk{t, s, t.TempDir()}) })
	}
}

func (d desk) want(path, members string) {
	d.Helper()
	wantFields(d.T, st.Call[st.Object](d, d.s.API, "GET", path, nil), members)
}

// wantTop takes each link as its code, clicks and bots.
func (d desk) wantTop(query, want string) {
	d.Helper()
	type ranked struct {
		Code         string
		Clicks, Bots int
	}
	got := st.Call[listOf[ranked]](d, d.s.API, "GET", "/v1/stats/top?"+query, nil).Items
	if fmt.Sprint(got) != want {
		d.Errorf("the top links of %s are %v, want %s", query, got, want)
	}
}

func retargetReports(d desk) {
	sendRows(d.T, d.s.API, "?campaign=move", []string{
		`{"code": "m1", "url": "https://example.com/u/1", "external_id": "1"}`,
		`{"code": "m2", "url": "https://example.com/u/2", "external_id": "2",` +
			`"fallback_url": "https://example.com/u/2"}`,
		`{"code": "m3", "url": "https://example.com/u/3"}`,
	})
	retarget := func(code int, prints string, args ...string) {
		d.run(code, prints, append([]string{"campaigns", "retarget", "move"}, args...)...)
	}
	retarget(0, "2 links, such as m1. Not changed: the ID in the path", "example.com/v", "--keep-query", "--dry-run")
	retarget(0, "3 links, such as m1. Different destinations", "example.com/v", "--dry-run")
	retarget(0, "https://example.com/u/1 → https://example.com/v/1", "example.com/v/{id}", "--dry-run")
	d.want("/v1/links/m1", `"version": 1`)

	order := st.Object{"action": "retarget", "url": "example.com/v/{id}"}
	preview := st.Call[st.Object](d, d.s.API, "POST", "/v1/campaigns/move/preview", order)
	retarget(1, "1 link, such as m2. A rule or the fallback still leads", "example.com/v/{id}")
	job := st.Call[listOf[st.Object]](d, d.s.API, "GET", "/v1/campaigns/move/jobs", nil).Items[0]
	if job["changed"] != preview["changed"] || fmt.Sprint(job["notes"]) != fmt.Sprint(preview["notes"]) {
		d.Errorf("the preview was %v, and the job %v", preview, job)
	}
	d.want("/v1/links/m1", `"url": "https://example.com/v/1"`)
	d.want("/v1/links/m3", `"url": "https://example.com/u/3"`)
}

func enableUndoesDisable(d desk) {
	for _, code := range []string{"plain", "before", "between"} {
		st.Create(d, d.s.API, st.Object{"code": code, "url": "https://example.com/", "campaign": "pause"})
	}
	d.patch("before", `{"disabled": true}`)
	d.run(0, "2 changed", "campaigns", "disable", "pause")
	d.run(0, "0 changed", "campaigns", "disable", "pause")
	d.patch("plain", `{"title": "Edited meanwhile"}`)
	d.patch("between", `{"disabled": true}`)
	d.run(0, "2 links, such as before. Left disabled", "campaigns", "enable", "pause")
	d.want("/v1/links/plain", `"disabled": false`)
	d.want("/v1/links/between", `"disabled": true`)
	d.run(0, "2 changed", "campaigns", "enable", "pause", "--all")
}

func namesakeStartsEmpty(d desk) {
	for round := 1; round <= 3; round++ {
		code := fmt.Sprint("round", round)
		st.Create(d, d.s.API, st.Object{"code": code, "url": "https://example.com/", "campaign": "again", "clicks": 10})
		d.want("/v1/campaigns/again/jobs", `"items": []`)
		st.Visit(d, d.s.Edges[0], "/"+code)
		awaitClicks(d.T, d.s.API, "/v1/links/"+code, 11, 0)
		d.want("/v1/stats?campaign=again", `"clicks": 11, "imported": 10`)
		d.wantTop("campaign=again", "[{"+code+" 11 0}]")
		if got := st.Do(d, d.s.API, "GET", "/v1/clicks?campaign=again", nil).Body; strings.Count(got, "round") != 1 {
			d.Errorf("the single clicks are %s", got)
		}
		d.run(0, "1 of 1 done", "campaigns", "delete", "again")
		d.want("/v1/stats?campaign=again", `"clicks": 11`)
	}
}

func importedCountsAreInTotals(d desk) {
	source := newTenant(d.T, d.s).Client
	sendRows(d.T, source, "?campaign=moved", []string{
		`{"code": "a", "url": "https://example.com/", "tags": ["sms"], "clicks": 4, "bots": 2, "gone": 3}`,
		`{"code": "b", "url": "https://example.com/", "clicks": 9, "disabled": true, "paused": true}`,
	})
	st.Visit(d, d.s.Edges[0], "/a")
	awaitClicks(d.T, source, "/v1/links/a", 5, 2)
	wantFields(d.T, st.Call[st.Object](d, source, "GET", "/v1/stats", nil), `"clicks": 14, "imported": 13, "bots": 2`)

	export := st.Do(d, source, "GET", "/v1/export", nil).Body
	d.write("export.ndjson", strings.ReplaceAll(export, `"code":"`, `"code":"new-`))
	for range 2 { // the second run finds the links, and counts nothing again
		d.run(0, "0 refused", "import", "export.ndjson")
	}
	d.want("/v1/links/new-a", `"clicks": 5, "bots": 2, "gone": 3`)
	d.want("/v1/stats?campaign=moved", `"clicks": 14, "imported": 14, "bots": 2, "gone": 3, "visitors": 0`)
	d.want("/v1/stats?tag=sms", `"clicks": 5, "imported_bots": 2`)
	d.want("/v1/stats?tag=sms&campaign=moved&domain=localhost", `"clicks": 5`)
	d.want("/v1/stats?campaign=moved&from=2020-01-01", `"clicks": 0, "bots": 0, "gone": 0`)
	d.want("/v1/stats?campaign=moved&country=DE", `"clicks": 0`)
	d.wantTop("campaign=moved", "[{new-b 9 0} {new-a 5 2}]")
	d.wantTop("tag=sms", "[{new-a 5 2}]")
	d.wantTop("code=new-b", "[{new-b 9 0}]")
	d.wantTop("campaign=moved&from=2020-01-01", "[]")
	d.run(0, "1 changed", "campaigns", "enable", "moved")
}

// A link at the end of the imported list, and beyond it, wins by its counted clicks.
func longRankingsAreJoined(d desk) {
	bulk(d.T, d.s.API, 1001, func(i int) string {
		return fmt.Sprintf(`{"code": "long%04d", "url": "https://example.com/", "campaign": "long", "clicks": 5}`, i)
	})
	st.Visit(d, d.s.Edges[0], "/long1000")
	awaitClicks(d.T, d.s.API, "/v1/links/long1000", 6, 0)
	d.wantTop("campaign=long&limit=2", "[{long1000 6 0} {long0000 5 0}]")
}

func uploadsReport(d desk) {
	shorten := func(code int, prints string, flags ...string) {
		d.run(code, prints, append([]string{"bulk", "people.csv", "-o", "out.csv"}, flags...)...)
	}
	d.write("people.csv", "url,external_id\nhttps://example.com/p,1\nhttps://example.com/p,2\nhttps://example.com/p,1\n")
	shorten(0, "shares the link of line 2")
	shorten(1, "differs in code_style", "--code-style", "random")
	shorten(1, "differs in expires_at", "--lifetime", "temporary")
	shorten(0, "differs in tags", "--tag", "sms")
	shorten(0, "Wrote 3", "--campaign", "long codes", "--code-style", "random")
	shorten(0, "differs in code_style", "--campaign", "long codes")
	d.run(0, "", "campaigns", "create", "over", "--ends-at", "2020-01-01")
	shorten(1, "3 rows got a link that has expired already", "--campaign", "over", "--lifetime", "campaign")
}

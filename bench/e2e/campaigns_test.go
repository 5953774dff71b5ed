package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/control/citustest"
)

type campaignJob struct {
	ID, Total, Done, Changed int
	State, Error             string
}

func awaitJob(t *testing.T, api stack.Client, job campaignJob, until func(campaignJob) bool) campaignJob {
	t.Helper()
	st.Eventually(t, "the job has got far enough", func() bool {
		job = st.Call[campaignJob](t, api, "GET", fmt.Sprint("/v1/campaigns/spring/jobs/", job.ID), nil)
		return until(job)
	})
	return job
}

func TestCampaignJobs(t *testing.T) {
	t.Parallel()
	const size = 2500
	s := st.Start(t, stack.Options{})
	edge, ends := s.Edges[0], time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	st.Call[st.Object](t, s.API, "POST", "/v1/campaigns", st.Object{"name": "spring", "ends_at": ends})
	bulk(t, s.API, size, func(i int) string {
		return fmt.Sprintf(`{"code":"c%04d","url":"https://example.com/old?u=%[1]d","campaign":"spring","lifetime":"campaign"}`, i)
	})
	outsider := st.Create(t, s.API, st.Object{"url": "https://example.com/outside"})
	start := func(order st.Object) campaignJob {
		return st.Call[campaignJob](t, s.API, "POST", "/v1/campaigns/spring/jobs", order)
	}
	finish := func(job campaignJob) {
		t.Helper()
		job = awaitJob(t, s.API, job, func(j campaignJob) bool { return j.State != "running" })
		if job.State != "done" || job.Total != size || job.Done != size || job.Changed != size {
			t.Fatalf("the job ended as %+v", job)
		}
		st.Settle(t, s)
	}
	expiry := func() time.Time {
		return st.Call[struct {
			At time.Time `json:"expires_at"`
		}](t, s.API, "GET", "/v1/links/c2499", nil).At
	}

	// A lock holds the job in its second step, where control is restarted.
	db := database(t, s)
	_, err := db.Exec(t.Context(), `BEGIN; SELECT FROM links WHERE code = 'c1500' FOR UPDATE`)
	st.Must(t, err)
	awaitInMemory(t, edge, "/c2499")
	job := awaitJob(t, s.API, start(st.Object{"action": "retarget", "url": "https://example.com/new?v=2#top", "keep_query": true}), func(j campaignJob) bool { return j.Done > 0 })
	wantStatus(t, st.Do(t, s.API, "POST", "/v1/campaigns/spring/jobs", st.Object{"action": "disable"}), 409)
	st.Create(t, s.API, st.Object{"url": "https://example.com/meanwhile"})
	s.Controls[0].Stop()
	_, err = db.Exec(t.Context(), `ROLLBACK`)
	st.Must(t, err)
	st.Must(t, s.Controls[0].Start(t.Context()))
	finish(job)
	wantRedirect(t, st.Visit(t, edge, "/c2499"), "https://example.com/new?v=2&u=2499#top")

	if want := ends.AddDate(0, 0, 7); !expiry().Equal(want) {
		t.Errorf("a link expires at %s, want %s", expiry(), want)
	}
	finish(start(st.Object{"action": "extend", "ends_at": ends.AddDate(0, 0, 30)}))
	if want := ends.AddDate(0, 0, 37); !expiry().Equal(want) {
		t.Errorf("an extended link expires at %s, want %s", expiry(), want)
	}
	finish(start(st.Object{"action": "disable"}))
	wantStatus(t, st.Visit(t, edge, "/c2499"), 410)
	wantStatus(t, st.Do(t, s.API, "DELETE", "/v1/campaigns/spring", nil), 409)
	finish(start(st.Object{"action": "delete"}))
	wantStatus(t, st.Do(t, s.API, "GET", "/v1/links/c0000", nil), 404)
	wantStatus(t, st.Do(t, s.API, "DELETE", "/v1/campaigns/spring", nil), 204)
	wantRedirect(t, st.Visit(t, edge, "/"+outsider.Code), outsider.URL)
}

func TestCleanUpAndArchive(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{Controls: 2, ControlArgs: []string{"--archive-after", "2s", "--expired-retention", "2s"}})
	db, edge := database(t, s), s.Edges[0]
	_, err := db.Exec(t.Context(), `SET allow_in_place_tablespaces = on`)
	st.Must(t, err)
	for _, statement := range []string{`CREATE TABLESPACE cold LOCATION ''`, `ALTER TABLE link_archive SET TABLESPACE cold`} {
		if citustest.Coordinator() == "" { // there each worker has tablespaces of its own
			_, err = db.Exec(t.Context(), statement)
			st.Must(t, err)
		}
	}
	bulk(t, s.API, 300, func(i int) string {
		return fmt.Sprintf(`{"code":"old%d","url":"https://example.com/%[1]d","title":"Leaflet %[1]d","forward_query":true,"created_at":"2020-01-01T00:00:00Z"}`, i)
	})
	st.Create(t, s.API, st.Object{"code": "ended", "url": "https://example.com/", "expires_at": "2020-01-01T00:00:00Z", "fallback_url": "https://example.com/after"})
	read := func(code string) stack.Link { return st.Call[stack.Link](t, s.API, "GET", "/v1/links/"+code, nil) }
	count := func(query string) (n int) {
		st.Must(t, db.QueryRow(t.Context(), query).Scan(&n))
		return n
	}
	st.Eventually(t, "the bodies have left their rows", func() bool { return count(`SELECT count(*) FROM links WHERE code LIKE 'old%' AND url IS NULL`) == 300 })

	if got := read("old7"); !got.Archived || got.Title != "Leaflet 7" || got.URL != "https://example.com/7" {
		t.Errorf("an archived link reads as %+v", got)
	}
	if got := st.Do(t, s.API, "GET", "/v1/links?q=leaflet+299", nil).Body; strings.Count(got, `"short_url"`) != 1 {
		t.Errorf("searching archived links gave %.300s", got)
	}
	if got := st.Call[stack.Link](t, s.API, "PATCH", "/v1/links/old8", st.Object{"tags": []string{"x"}}); got.Archived || got.Title != "Leaflet 8" {
		t.Errorf("an edited link reads as %+v", got)
	}
	redis(t, s, "FLUSHALL")
	wantRedirect(t, st.Visit(t, edge, "/old7?a=1"), "https://example.com/7?a=1")
	st.Eventually(t, "the clicked link is back", func() bool { return !read("old7").Archived })
	if got := read("old7"); got.Title != "Leaflet 7" || got.Version != 1 {
		t.Errorf("a revived link reads as %+v", got)
	}

	st.Eventually(t, "the expired link is a tombstone", func() bool { return st.Do(t, s.API, "GET", "/v1/links/ended", nil).Status == 404 })
	wantRedirect(t, st.Visit(t, edge, "/ended"), "https://example.com/after")
	wantStatus(t, st.Do(t, s.API, "POST", "/v1/links", st.Object{"code": "ended", "url": "https://example.com/"}), 409)

	for i := range 300 {
		wantStatus(t, st.Do(t, s.API, "DELETE", fmt.Sprint("/v1/links/old", i), nil), 204)
	}
	st.Eventually(t, "the archive is empty", func() bool { return count(`SELECT count(*) FROM link_archive`) == 0 })
}

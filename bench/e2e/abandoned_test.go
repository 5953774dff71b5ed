package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/control/citustest"
)

// An edit that waits for its link outlives a caller that gives up, and must not then take on a later request's body.
func TestAnAbandonedEditKeepsItsOwnBody(t *testing.T) {
	if citustest.Coordinator() != "" {
		t.Skip("the test watches row locks, which Citus keeps on its workers")
	}
	t.Parallel()
	s := st.Start(t, stack.Options{Edges: -1})
	lock := database(t, s)
	answered := func() float64 {
		return st.Metric(t, &s.Controls[0].Part, "pipit_api_request_seconds_count", `"editLink"`)
	}
	for round, stored := 0, 0; stored < 5; round++ {
		link := st.Create(t, s.API, st.Object{"url": fmt.Sprint("https://example.com/", round)})
		path := "/v1/links/" + link.Code
		_, err := lock.Exec(t.Context(), `BEGIN; SELECT FROM links FOR UPDATE`)
		st.Must(t, err)
		before := answered()
		calling, giveUp := context.WithCancel(t.Context())
		go func() { _, _ = s.API.Do(calling, http.MethodPatch, path, st.Object{"url": "https://example.com/mine"}) }()
		st.Eventually(t, "the edit waits for its link", func() bool {
			waiting, err := lock.Exec(t.Context(), `SELECT FROM pg_locks WHERE NOT granted AND locktype = 'transactionid'`)
			return err == nil && waiting.RowsAffected() > 0
		})
		giveUp()
		st.Eventually(t, "the request has ended", func() bool { return answered() > before })

		var others sync.WaitGroup
		for range 8 {
			others.Go(func() {
				wantStatus(t, st.Do(t, s.API, http.MethodPatch, "/v1/links/none", st.Object{"url": "https://example.com/else"}), 404)
			})
		}
		others.Wait()
		_, err = lock.Exec(t.Context(), `ROLLBACK; BEGIN; LOCK links IN EXCLUSIVE MODE; COMMIT`) // waits for the edit
		st.Must(t, err)
		switch got := st.Call[stack.Link](t, s.API, http.MethodGet, path, nil).URL; {
		case got == "https://example.com/mine":
			stored++
		case got != link.URL || round > 20: // on a slow machine the edit may give up on the lock
			t.Fatalf("in round %d the link leads to %s", round, got)
		}
	}
}

package e2e

import (
	"context"
	"sync"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

func TestStuckWorkStarvesNoOther(t *testing.T) {
	t.Parallel()
	s := st.Start(t, stack.Options{})
	st.Create(t, s.API, st.Object{"url": secretURL, "code": "read"})
	for _, stuck := range []struct{ name, table, method, path, body string }{
		{"stats", "click_rollups", "GET", "/v1/stats", ""},
		{"reads", "api_keys", "GET", "/v1/keys", ""},
		{"writes", "api_keys", "POST", "/v1/keys", `{"name": "k", "role": "viewer"}`},
	} {
		t.Run(stuck.name, func(t *testing.T) {
			limited := st.Create(t, s.API, st.Object{"url": secretURL, "max_clicks": 1})
			lock, err := database(t, s).Begin(t.Context())
			st.Must(t, err)
			_, err = lock.Exec(t.Context(), `LOCK `+stuck.table)
			st.Must(t, err)
			var running sync.WaitGroup
			ctx, leave := context.WithCancel(t.Context())
			defer running.Wait()
			defer leave()
			for range 100 {
				running.Go(func() { _, _ = s.API.Do(ctx, stuck.method, stuck.path, stuck.body) })
			}
			st.Eventually(t, "the requests wait for the lock", func() bool {
				waiting, err := lock.Exec(t.Context(), `SELECT FROM pg_locks WHERE NOT granted`)
				return err == nil && waiting.RowsAffected() >= 3
			})

			wantRedirect(t, st.Visit(t, s.Edges[0], "/"+limited.Code), secretURL)
			wantStatus(t, st.Visit(t, s.Edges[0], "/no-such-link"), 404)
			if stuck.name != "writes" {
				wantStatus(t, st.Do(t, s.API, "POST", "/v1/links", st.Object{"url": secretURL + stuck.name}), 201)
			}
			if stuck.name != "reads" {
				wantStatus(t, st.Do(t, s.API, "GET", "/v1/links/read", nil), 200)
			}
			conn := database(t, s)
			_, err = conn.Exec(t.Context(), `DELETE FROM chores WHERE name = 'campaign jobs'`)
			st.Must(t, err)
			st.Eventually(t, "a chore has run", func() bool {
				ran, err := conn.Exec(t.Context(), `SELECT FROM chores WHERE name = 'campaign jobs'`)
				return err == nil && ran.RowsAffected() == 1
			})
		})
	}
	wantStatus(t, st.Do(t, s.API, "GET", "/v1/stats", nil), 200) // those who left have given their share back
}

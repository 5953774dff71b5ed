package suite

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"pipit/bench/stack"
)

// destinations checks, rewrites and restores personal links that all lead to one page on loopback.
func (b *Suite) destinations(ctx context.Context) error {
	links := b.size(1_000_000)
	b.Section(fmt.Sprintf("Destinations: %d personal links to one page", links))
	var requests atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer site.Close()
	options := stack.Options{ControlArgs: []string{"--health-allowed-networks", "127.0.0.1/32"}}
	return b.with(ctx, options, func(s *installation) error {
		if _, err := s.fill(ctx, links, func(i int) string {
			return fmt.Sprintf(`{"url":"%s/old/offer?u=r%d","external_id":"r%[2]d","campaign":"spring"}`, site.URL, i)
		}); err != nil {
			return err
		}
		draft := fmt.Sprintf(`{"from":"%s/old/","to":"%[1]s/new/"}`, site.URL)
		id, err := b.timeJob(ctx, s, "a rewrite of all", "/v1/rewrites", draft, links)
		if err == nil {
			_, err = b.timeJob(ctx, s, "its undo", fmt.Sprint("/v1/rewrites/", id, "/undo"), "", links)
		}
		if err != nil {
			return err
		}
		began := time.Now()
		if _, err := stack.Call[struct{}](ctx, s.API, http.MethodPatch, "/v1/workspaces/1", `{"health_checks":true}`); err != nil {
			return err
		}
		err = s.untilTrue(ctx, `SELECT coalesce(bool_and(state = 'ok'), false) FROM destinations`)
		b.Target("health checks of all, from turning them on",
			fmt.Sprintf("%d request, %.1f s", requests.Load(), time.Since(began).Seconds()), "1 request", requests.Load() == 1)
		return err
	})
}

// timeJob starts a job below /v1/rewrites, which must change so many links.
func (b *Suite) timeJob(ctx context.Context, s *installation, what, path, body string, links int) (id int, err error) {
	began := time.Now()
	job, err := stack.Call[progress](ctx, s.API, http.MethodPost, path, body)
	if err != nil {
		return 0, err
	}
	err = until(ctx, 200*time.Millisecond, func() (bool, error) {
		job, err = stack.Call[progress](ctx, s.API, http.MethodGet, fmt.Sprint("/v1/rewrites/", job.ID), nil)
		return job.State != "running", err
	})
	if err == nil && job.Changed != links {
		err = fmt.Errorf("the job ended as %+v", job)
	}
	b.Figure(what, "%.1f s", time.Since(began).Seconds())
	return job.ID, err
}

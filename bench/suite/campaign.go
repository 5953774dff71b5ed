package suite

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"pipit/bench/measure"
	"pipit/bench/stack"
)

// progress is how far a job on many links has come.
type progress struct {
	ID, Changed int
	State       string
}

// campaign disables every link of the bulk job, while single creates go on.
func (b *Suite) campaign(ctx context.Context, s *installation, links int) error {
	live, err := s.sampleOfBulk()
	if err := cmp.Or(err, s.exec(ctx, "CHECKPOINT")); err != nil {
		return err
	}
	began := time.Now()
	job, err := stack.Call[progress](ctx, s.API, http.MethodPost, "/v1/campaigns/spring/jobs", `{"action":"disable"}`)
	if err != nil {
		return err
	}
	var (
		creates []time.Duration
		refused time.Duration
	)
	err = until(ctx, 50*time.Millisecond, func() (bool, error) {
		sent := time.Now()
		_, err := stack.Call[stack.Link](ctx, s.API, http.MethodPost, "/v1/links", plainRow(-len(creates)-1))
		creates = append(creates, time.Since(sent))
		for err == nil && len(live) > 0 {
			var answer stack.Answer
			answer, err = s.Edges[0].Visit(ctx, live[0])
			if answer.Status != http.StatusGone {
				break
			}
			live, refused = live[1:], time.Since(began)
		}
		if err == nil {
			job, err = stack.Call[progress](ctx, s.API, http.MethodGet, fmt.Sprint("/v1/campaigns/spring/jobs/", job.ID), nil)
		}
		return job.State != "running" && (len(live) == 0 || job.Changed != links), err
	})
	if err != nil || job.Changed != links {
		return cmp.Or(err, fmt.Errorf("the job ended as %+v", job))
	}
	b.Target(fmt.Sprintf("a campaign of %d disabled, until the edge refuses all", links),
		fmt.Sprintf("%.1f s; the job ends at %.1f s", refused.Seconds(), time.Since(began).Seconds()),
		"under 10 s", refused < 10*time.Second)
	b.Figure("single creates meanwhile", "%d, p50 %s, p99 %s", len(creates),
		measure.Millis(measure.Median(creates)), measure.Millis(measure.Quantile(creates, 0.99)))
	return nil
}

// sampleOfBulk returns the paths of a hundred links from all over the bulk job, with its first and its last.
func (s *installation) sampleOfBulk() (paths []string, err error) {
	const size = 100
	result, err := os.ReadFile(filepath.Join(s.Dir, bulkOutput))
	if err != nil {
		return nil, err
	}
	all := regexp.MustCompile(`http://[^/]+(/\w+)`).FindAllSubmatch(result, -1)
	for i := range size {
		paths = append(paths, string(all[i*(len(all)-1)/(size-1)][1]))
	}
	return paths, nil
}

// archive compares the tables' sizes, each freshly packed, before and after all links are archived.
func (b *Suite) archive(ctx context.Context) error {
	links := b.size(100_000)
	b.Section(fmt.Sprintf("Archive: %d links with a title and a 140-byte destination", links))
	return b.with(ctx, stack.Options{Edges: -1, ControlArgs: []string{"--archive-after", "0s"}}, func(s *installation) error {
		if _, err := s.fill(ctx, links, func(i int) string {
			return fmt.Sprintf(`{"url":"%s&utm_medium=text&utm_campaign=spring-sale-%d&token=%016x%016x","title":"Spring sale, region %[2]d"}`,
				destination(i), i%40, uint64(i)*0x9e3779b97f4a7c15, uint64(i)*0xbf58476d1ce4e5b9)
		}); err != nil {
			return err
		}
		sizes := func() (warm, cold float64, err error) {
			if err = s.exec(ctx, "VACUUM FULL links, link_archive"); err == nil {
				err = s.db.QueryRow(ctx, `SELECT pg_total_relation_size('links')::float, pg_total_relation_size('link_archive')::float`).Scan(&warm, &cold)
			}
			return warm / float64(links), cold / float64(links), err
		}
		before, _, err := sizes()
		control := s.Controls[0]
		control.Stop()
		control.Args = append(control.Args, "--archive-after", "1s")
		if err = cmp.Or(err, control.Start(ctx)); err != nil {
			return err
		}
		if err := s.untilTrue(ctx, `SELECT NOT EXISTS (SELECT FROM links WHERE archive_id IS NULL)`); err != nil {
			return err
		}
		warm, cold, err := sizes()
		b.Figure("bytes a link, with indexes", "%.0f before; %.0f and %.0f in cold storage after; %.0f saved", before, warm, cold, before-warm-cold)
		return err
	})
}

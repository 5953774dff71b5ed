package suite

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/bench/measure"
	"pipit/bench/stack"
)

func (b *Suite) feed(ctx context.Context) error {
	links := b.size(100_000)
	b.Section(fmt.Sprintf("Edits and unknown codes: %d links, two edges, two control instances", links))
	// The filter is nearly as full as it gets, and bans are off, since they would end the scan.
	options := stack.Options{Controls: 2, Edges: 2, ControlArgs: []string{"--filter-capacity", fmt.Sprint(max(100, links*13/10))}, EdgeArgs: []string{"--scan-limit", "0"}}
	return b.with(ctx, options, func(s *installation) error {
		codes, err := s.fill(ctx, links, plainRow)
		if err != nil {
			return err
		}
		if err := s.rest(ctx); err != nil {
			return err
		}
		if err := b.edits(ctx, s, codes[0]); err != nil {
			return err
		}
		return b.scan(ctx, s, links)
	})
}

// edits times each from the sending of its request until both edges serve it.
func (b *Suite) edits(ctx context.Context, s *installation, code string) error {
	n := 0
	took, err := measure.Timed(b.size(1000), func() error {
		n++
		url := fmt.Sprint("https://shop.example/edit/", n)
		if _, err := stack.Call[stack.Link](ctx, s.Controls[n%2].API, http.MethodPatch, "/v1/links/"+code, map[string]string{"url": url}); err != nil {
			return err
		}
		for _, edge := range s.Edges {
			if err := until(ctx, 200*time.Microsecond, func() (bool, error) {
				answer, err := edge.Visit(ctx, "/"+code)
				return answer.Location() == url, err
			}); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		p99 := measure.Quantile(took, 0.99)
		b.Target("an edit reaches both edges", "p99 "+measure.Millis(p99)+", p50 "+measure.Millis(measure.Median(took)), "p99 of 50 ms or less", p99 <= 50*time.Millisecond)
	}
	return err
}

func (b *Suite) scan(ctx context.Context, s *installation, guesses int) error {
	edge := s.Edges[0]
	before, err := edge.Metrics(ctx)
	if err != nil {
		return err
	}
	var (
		scanners errgroup.Group
		sent     atomic.Int64
		began    = time.Now()
	)
	for range 128 {
		scanners.Go(func() error {
			for n := sent.Add(1); n <= int64(guesses); n = sent.Add(1) {
				if answer, err := edge.Visit(ctx, fmt.Sprint("/no-", n)); err != nil || answer.Status != http.StatusNotFound {
					return errors.Join(fmt.Errorf("an unknown code got %.40s", answer), err)
				}
			}
			return nil
		})
	}
	if err := scanners.Wait(); err != nil {
		return err
	}
	took := time.Since(began)
	after, err := edge.Metrics(ctx)
	grew := func(name string, labels ...string) float64 {
		return after.Sum(name, labels...) - before.Sum(name, labels...)
	}
	per100 := 100 * (grew("pipit_edge_lookups_total", `tier="redis`) + grew("pipit_edge_lookups_total", `tier="control"`)) / float64(guesses)
	b.Target(fmt.Sprintf("Redis and link look-ups per 100 of %d unknown codes", guesses),
		fmt.Sprintf("%.2f, filter %.0f%% full", per100, 100*after["pipit_edge_filter_fill"]), "under 2", per100 < 2)
	b.Figure("checks of the feed's head meanwhile", "%.0f a second, for %.0f 404s a second", grew("pipit_edge_feed_checks_total")/took.Seconds(), float64(guesses)/took.Seconds())
	return err
}

package suite

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"pipit/bench/measure"
	"pipit/bench/stack"
)

// recipients reads a campaign in which every link has been clicked, which is the most that a row can cost.
func (b *Suite) recipients(ctx context.Context) error {
	links := b.size(1_000_000)
	b.Section(fmt.Sprintf("Recipients: a campaign of %d links, each clicked once", links))
	return b.with(ctx, stack.Options{Edges: -1}, func(s *installation) error {
		if err := s.clickedCampaign(ctx, links); err != nil {
			return err
		}
		// A new process, so that its peak is that of the stream.
		s.Controls[0].Stop()
		if err := s.Controls[0].Start(ctx); err != nil {
			return err
		}
		if err := b.streamRecipients(ctx, s, links); err != nil {
			return err
		}
		return b.funnel(ctx, s, links)
	})
}

func (b *Suite) streamRecipients(ctx context.Context, s *installation, links int) error {
	began := time.Now()
	response, err := s.API.Open(ctx, http.MethodGet, "/v1/campaigns/spring/recipients?format=csv&clicked=true", nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	lines, rows := bufio.NewScanner(response.Body), -1
	for lines.Scan() {
		rows++
	}
	if rows != links {
		return cmp.Or(lines.Err(), fmt.Errorf("the stream had %d of %d recipients", rows, links))
	}
	took, peak := time.Since(began), measure.PeakMiB(s.Controls[0].PID())
	b.Target("all recipients as CSV", fmt.Sprintf("%.1f s, with control at %.0f MiB", took.Seconds(), peak),
		"under 20 s and 256 MiB", took < 20*time.Second && peak < 256)
	return nil
}

// funnel times every answer, from the first, which has no count yet, to the one that has it.
func (b *Suite) funnel(ctx context.Context, s *installation, links int) error {
	type funnel struct {
		Clicked  int
		Counting bool
	}
	var last funnel
	var slowest time.Duration
	began := time.Now()
	err := until(ctx, 200*time.Millisecond, func() (done bool, err error) {
		asked := time.Now()
		last, err = stack.Call[funnel](ctx, s.API, http.MethodGet, "/v1/campaigns/spring/funnel", nil)
		slowest = max(slowest, time.Since(asked))
		return !last.Counting, err
	})
	if err != nil || last.Clicked != links {
		return cmp.Or(err, fmt.Errorf("the funnel has %d of %d recipients who clicked", last.Clicked, links))
	}
	b.Target("the funnel's slowest answer, from its last count", measure.Millis(slowest), "under 300 ms",
		slowest < 300*time.Millisecond)
	b.Figure("a new count of the funnel, in the background", "%.1f s", time.Since(began).Seconds())
	return nil
}

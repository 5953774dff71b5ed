package suite

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
	"pipit/shared/pace"
)

// whole raises the rate of redirects until their clicks are no longer in the stats within two seconds.
func (b *Suite) whole(ctx context.Context) error {
	length := b.length(15 * time.Second)
	b.Section(fmt.Sprintf("The whole stack and its load on both cores, with real ingest: Zipf keys, %s at each rate", length))
	return b.with(ctx, stack.Options{ControlArgs: []string{"--profiles"}}, func(s *installation) error {
		codes, err := s.fill(ctx, b.size(100_000), plainRow)
		if err != nil {
			return err
		}
		plan, edge, sent := linksOf(codes).Hot(len(codes)), serverOf(s.Edges[0]), int64(0)
		sustained := "less than the lowest rate"
		if _, err := edge.again(ctx, plan, 0, length, false); err != nil {
			return err
		}
		sent += int64(len(plan.Heads))
		for plan.Rate = 10_000; ; plan.Rate += 10_000 {
			var (
				spent costs
				lag   time.Duration
			)
			round, err := spent.of(s, func(int) (load.Round, error) {
				round, err := edge.drive(ctx, plan, length, false)
				if sent += int64(round.Requests); err != nil {
					return round, err
				}
				ended := time.Now()
				err = s.untilCounted(ctx, 100*time.Millisecond, "/v1/stats", sent)
				lag = time.Since(ended)
				return round, err
			})(0)
			if err != nil {
				return err
			}
			if lag > 2*time.Second || round.Took > length+length/50 {
				b.Figure("sustained, with ingest keeping up", "%s; at %d/s it served %.0f/s and lagged %.1f s", sustained, plan.Rate, round.Rate(), lag.Seconds())
				return nil
			}
			sustained = fmt.Sprintf("%d/s", plan.Rate)
			b.Figure("CPU of a click at "+sustained, "%s; p99 %.1f ms", &spent, round.Tail())
		}
	})
}

// soak visits more links than the cache holds, with a scan beside it.
func (b *Suite) soak(ctx context.Context) error {
	const rate = 4000 // few of these are hot
	links, length := b.size(500_000), b.length(10*time.Minute)
	b.Section(fmt.Sprintf("Soak: %s of %d redirects/s over %d links in turn, which overflow a cache of 64 MiB, and 1,000 unknown codes a second", length, rate, links))
	options := stack.Options{EdgeArgs: []string{"--scan-limit", "0", "--cache-size", "64MiB"}}
	return b.withSink(ctx, options, func(s *installation) error {
		if err := s.seed(ctx, links); err != nil {
			return err
		}
		visits, guesses, edge := seeded.EachOnce(0, links), load.Guesses(links), serverOf(s.Edges[0])
		visits.Once, visits.Rate, guesses.Once, guesses.Rate = false, rate, false, 1000
		ended := make(chan error, 2)
		go func() { _, err := edge.drive(ctx, visits, length, false); ended <- err }()
		go func() { _, err := edge.drive(ctx, guesses, length, false); ended <- err }()
		var resident []float64
		var budget float64
		for len(ended) == 0 && pace.Wait(ctx, length/200) {
			metrics, err := s.Edges[0].Metrics(ctx)
			if err != nil {
				return err
			}
			resident, budget = append(resident, metrics["process_resident_memory_bytes"]/(1<<20)), max(budget, metrics["pipit_edge_memory_budget_bytes"]/(1<<20))
		}
		for range 2 {
			if err := <-ended; err != nil {
				return err
			}
		}
		quarters := slices.Collect(slices.Chunk(resident, (len(resident)+3)/4))
		second, last, peak := measure.Median(quarters[1]), measure.Median(quarters[len(quarters)-1]), measure.PeakMiB(edge.pid)
		b.Target("the edge's memory, last quarter against second", fmt.Sprintf("%.2f: %.0f MiB, %.0f MiB", last/second, last, second), "flat (within 5%)", last < 1.05*second)
		b.Target("its peak against its budget", fmt.Sprintf("%.2f: %.0f MiB of %.0f MiB", peak/budget, peak, budget), "1 or less", peak <= budget)
		return nil
	})
}

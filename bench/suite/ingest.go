package suite

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

// ingestCost compares the CPU that a click on a campaign's link costs with what it cost in the latest release.
func (b *Suite) ingestCost(ctx context.Context) error {
	rounds := min(b.Rounds, 3)
	b.Section(fmt.Sprintf("Ingest of recipients' clicks, against the latest release; %d alternating rounds", rounds))
	released, err := b.buildRelease(ctx)
	if err != nil {
		return err
	}
	for _, shape := range []struct {
		name   string
		rate   int
		skewed bool
	}{{"skewed links", 50_000, true}, {"a different link each", 10_000, false}} {
		var costs [2][]float64
		var ratios []float64
		for round := range rounds {
			for i, bin := range []string{released, b.Bin} {
				if err := b.with(ctx, stack.Options{Bin: bin, Edges: -1}, func(s *installation) error {
					cost, err := b.microsPerClick(ctx, s, shape.rate, shape.skewed)
					costs[i] = append(costs[i], cost)
					return err
				}); err != nil {
					return err
				}
			}
			ratios = append(ratios, costs[1][round]/costs[0][round])
		}
		b.Figure("CPU of control and Postgres for a click", "%s µs; the release %s µs",
			measure.Spread("%.1f", costs[1]), measure.Spread("%.1f", costs[0]))
		b.atMost("ingest of "+shape.name+", against the release", ratios, 1.1)
	}
	return nil
}

// microsPerClick sends clicks at an edge's pace, so that the chores which follow them are counted too.
func (b *Suite) microsPerClick(ctx context.Context, s *installation, rate int, skewed bool) (float64, error) {
	requests := int(b.length(12*time.Second) / wire.ShipEvery)
	each := rate / int(time.Second/wire.ShipEvery)
	links := requests * each
	if skewed {
		links = b.size(100_000)
	}
	codes, err := s.fill(ctx, links, func(i int) string {
		return fmt.Sprintf(`{"url":%q,"campaign":"spring","external_id":"user-%d"}`, destination(i), i)
	})
	if err != nil {
		return 0, err
	}
	if err := s.rest(ctx); err != nil {
		return 0, err
	}
	order, sent := rand.New(rand.NewPCG(1, 2)).Perm(links), 0
	choose := func() int { sent++; return order[sent-1] }
	if skewed {
		choose = load.Skewed(rand.New(rand.NewPCG(1, 2)), links)
	}
	stream, before, began := load.NewClickStream(s.Stack), s.controlCPU(), time.Now()
	for i := 1; i <= requests; i++ {
		due := began.Add(time.Duration(i) * wire.ShipEvery)
		stream.Seal(each, due, func() string { return codes[choose()] })
		pace.Wait(ctx, time.Until(due))
		if err := stream.Ship(ctx); err != nil {
			return 0, err
		}
	}
	return float64((s.controlCPU() - before).Microseconds()) / float64(requests*each), nil
}

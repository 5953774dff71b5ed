package suite

import (
	"context"
	"fmt"

	"pipit/bench/load"
	"pipit/bench/measure"
)

// idle starts the edge afresh for each round, since memory that it has freed would hide what connections take.
func (b *Suite) idle(ctx context.Context) error {
	n := b.size(10_000)
	b.Section(fmt.Sprintf("%d plain connections, idle after one request each; the growth of resident memory", n))
	return b.inArena(ctx, setting{links: 100}, func(a *arena) error {
		var each []float64
		for range min(b.Rounds, 3) {
			if err := a.restartEdge(ctx); err != nil {
				return err
			}
			grew, err := a.hold(n)
			if err != nil {
				return err
			}
			each = append(each, 1024*grew/float64(n))
		}
		b.Target("memory of an idle plain connection", measure.Spread("%.1f", each)+" KiB", "4 KiB or less",
			measure.Median(each) <= 4)
		return nil
	})
}

// hold returns the MiB by which n idle connections make the edge grow.
func (a *arena) hold(n int) (float64, error) {
	before := measure.ResidentMiB(a.edge.pid)
	crowd, err := load.Gather(a.edge.address, n)
	if err != nil {
		return 0, err
	}
	defer crowd.Close()
	if err := crowd.Visit(a.hot); err != nil {
		return 0, err
	}
	grew := measure.ResidentMiB(a.edge.pid) - before
	return grew, crowd.Visit(a.hot) // which fails if the edge has closed any
}

package suite

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

const (
	steadyRate = 20_000
	// disturbedRate is lower, since at steadyRate the load leaves too little of its core for a disturbance to run on.
	disturbedRate = 4000
)

func (b *Suite) latency(ctx context.Context) error {
	// Bans are off, since they would end the scan.
	return b.inArena(ctx, stack.Options{EdgeArgs: []string{"--scan-limit", "0"}}, func(a *arena) error {
		if !load.Punctual() {
			b.Figure("there is no real-time priority", "other programs' turns count too; run as root")
		} else if err := cmp.Or(load.Favour(a.edge.pid), load.Favour(a.nginx.pid)); err != nil {
			return err
		}
		defer load.StayAwake(ctx)()
		if _, err := a.edge.drive(ctx, linksOf(a.codes).EachOnce(0, len(a.codes)), time.Minute, true); err != nil {
			return err
		}
		if err := b.quiet(ctx, a); err != nil {
			return err
		}
		return b.disturbed(ctx, a)
	})
}

// paced returns a contender that gets hot visits at a fixed rate.
func (b *Suite) paced(ctx context.Context, a *arena, s server, name string, rate int) *contender {
	plan := a.hot
	// The load takes its core for itself while it starts, and what it held up needs time to catch up.
	plan.Rate, plan.LeadIn = rate, 500*time.Millisecond
	return s.facing(ctx, name, plan, b.length(1500*time.Millisecond))
}

func (b *Suite) quiet(ctx context.Context, a *arena) error {
	b.Section(fmt.Sprintf("Latency of hot redirects at a fixed %d/s, from each request's due time; the server has one core, all else the other", steadyRate))
	nginx, edge := b.paced(ctx, a, a.nginx, "nginx, buffered log", steadyRate), b.paced(ctx, a, a.edge, "Pipit", steadyRate)
	if err := b.sprint(nginx, edge); err != nil {
		return err
	}
	b.tails(nginx, edge)
	tail := measure.Median(edge.each(load.Round.Tail))
	b.Target("p99", fmt.Sprintf("%.3f ms", tail), "under 1 ms", tail < 1)
	b.atMost("p99, against nginx's", edge.against(nginx, load.Round.Tail), 1.25)
	return nil
}

func (b *Suite) disturbed(ctx context.Context, a *arena) error {
	b.Section(fmt.Sprintf("The same at %d/s, beside other work", disturbedRate))
	quiet, disturbances := b.paced(ctx, a, a.edge, "quiet", disturbedRate), a.disturbances()
	all := []*contender{quiet}
	for _, d := range disturbances {
		all = append(all, &contender{name: "during " + d.name, run: func(round int) (load.Round, error) { return d.during(ctx, round, quiet) }})
	}
	if err := b.sprint(all...); err != nil {
		return err
	}
	b.tails(all...)
	for i, d := range disturbances {
		b.Figure("the rate that "+d.name+" reached", "%s /s", measure.Spread("%.0f", d.rates[1:]))
		b.atMost("p99 during "+d.name+", against quiet", all[1+i].against(quiet, load.Round.Tail), 2)
	}
	return nil
}

func (b *Suite) tails(contenders ...*contender) {
	for _, c := range contenders {
		b.Figure(c.name, "p99 %s ms, p50 %.3f ms; the load's own p99 delay %.3f ms", measure.Spread("%.3f", c.each(load.Round.Tail)),
			measure.Median(c.each(load.Round.Middle)), measure.Median(c.each(func(r load.Round) float64 { return r.Delay.Seconds() * 1000 })))
	}
}

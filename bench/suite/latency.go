package suite

import (
	"context"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
)

const (
	steadyRate = 20_000
	// disturbedRate is lower, since at steadyRate the load leaves too little of its core for a disturbance to run on.
	disturbedRate = 4000
)

// punctually runs work with the servers at real-time priority, and with no core halting.
func (b *Suite) punctually(ctx context.Context, servers []*server, work func() error) error {
	if !load.Punctual() {
		b.Figure("there is no real-time priority", "other programs' turns count too; run as root")
		servers = nil
	}
	for _, s := range servers {
		if err := load.Favour(s.pid); err != nil {
			return err
		}
	}
	defer load.StayAwake(ctx)()
	return work()
}

// paced is hot visits at a fixed rate, which wrk cannot hold.
func (a *arena) paced(rate int) row {
	plan := a.hot
	// The load takes its core for itself while it starts, and what it held up needs time to catch up.
	plan.Rate, plan.LeadIn = rate, 500*time.Millisecond
	return driven(fmt.Sprintf("%d/s", rate), plan)
}

func (b *Suite) latency(ctx context.Context) error {
	b.Section(fmt.Sprintf("Latency of hot redirects at a fixed %d/s, from each request's due time", steadyRate))
	return b.inArena(ctx, usual, func(a *arena) error {
		peers, err := a.start(ctx, nginxLogged, load.HAProxy)
		if err != nil {
			return err
		}
		steady := a.paced(steadyRate)
		edge := a.enter(ctx, a.edge, steady)
		nginx, haproxy := a.enter(ctx, peers[0], steady), a.enter(ctx, peers[1], steady)
		err = b.punctually(ctx, append(peers, a.edge), func() error { return b.race(nginx, edge, haproxy) })
		if err != nil {
			return err
		}
		b.tails(nginx, edge, haproxy)
		tails := edge.each(load.Round.Tail)
		b.Target("p99 at 20,000/s", measure.Spread("%.2f", tails)+" ms", "under 1 ms", measure.Median(tails) < 1)
		b.Result("that p99, as a share of nginx's", measure.Spread("%.2f", edge.against(nginx, load.Round.Tail)))
		b.Result("that p99, as a share of HAProxy's", measure.Spread("%.2f", edge.against(haproxy, load.Round.Tail)))
		return nil
	})
}

func (b *Suite) disturbed(ctx context.Context) error {
	b.Section(fmt.Sprintf("Latency of hot redirects at a fixed %d/s, beside other work", disturbedRate))
	// Bans are off, since they would end the scan.
	set := setting{links: usual.links, edgeArgs: []string{"--scan-limit", "0"}}
	return b.inArena(ctx, set, func(a *arena) error {
		return b.punctually(ctx, []*server{a.edge}, func() error { return b.besideWork(ctx, a) })
	})
}

func (b *Suite) besideWork(ctx context.Context, a *arena) error {
	quiet, disturbances := a.enter(ctx, a.edge, a.paced(disturbedRate)), a.disturbances()
	all := []*contender{quiet}
	for _, d := range disturbances {
		all = append(all, &contender{name: "during " + d.name, run: func(round int) (load.Round, error) { return d.during(ctx, round, quiet) }})
	}
	if err := b.race(all...); err != nil {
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

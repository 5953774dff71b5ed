package suite

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"pipit/bench/load"
	"pipit/bench/load/driver"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

// contender is one side of a comparison.
type contender struct {
	name string
	run  func(round int) (load.Round, error)
	// If set, prepare comes before each round, and profile after the last.
	prepare, profile func() error
	rounds           []load.Round
}

// race runs the contenders in turn: one round that only warms them, and then those that count.
func (b *Suite) race(contenders ...*contender) error {
	for round := range 1 + b.Rounds {
		for _, c := range contenders {
			err := c.prepared(func() error {
				result, err := c.run(round)
				if round > 0 {
					c.rounds = append(c.rounds, result)
				}
				return err
			})
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	for _, c := range contenders {
		if c.profile == nil {
			continue
		}
		if err := c.prepared(c.profile); err != nil {
			return fmt.Errorf("profiling %s: %w", c.name, err)
		}
	}
	return nil
}

// compare is race that prints each contender's figures.
func (b *Suite) compare(contenders ...*contender) error {
	err := b.race(contenders...)
	if err == nil {
		b.rates(contenders...)
	}
	return err
}

func (c *contender) prepared(work func() error) error {
	if c.prepare != nil {
		if err := c.prepare(); err != nil {
			return err
		}
	}
	return work()
}

func (c *contender) each(figure func(load.Round) float64) (figures []float64) {
	for _, round := range c.rounds {
		figures = append(figures, figure(round))
	}
	return figures
}

// against compares round by round, since the machine's speed drifts.
func (c *contender) against(other *contender, figure func(load.Round) float64) (ratios []float64) {
	for i, round := range c.rounds {
		ratios = append(ratios, figure(round)/figure(other.rounds[i]))
	}
	return ratios
}

func (b *Suite) atLeast(what string, ratios []float64, least float64) {
	b.Target(what, measure.Spread("%.2f", ratios), fmt.Sprintf("%.2f or more", least), measure.Median(ratios) >= least)
}

// pair is one server under our own driver and under wrk.
type pair struct{ own, wrk *contender }

// lowerAtLeast judges redirects per CPU second by the load generator that favours the edge less.
func (b *Suite) lowerAtLeast(what string, edge, peer pair, least float64) {
	own := edge.own.against(peer.own, load.Round.PerCPUSecond)
	wrk := edge.wrk.against(peer.wrk, load.Round.PerCPUSecond)
	b.Figure(what, "under our driver %s, under wrk %s; the lower:",
		measure.Spread("%.2f", own), measure.Spread("%.2f", wrk))
	lower := own
	if measure.Median(wrk) < measure.Median(own) {
		lower = wrk
	}
	b.atLeast(what, lower, least)
}

// beside compares redirects per CPU second, with no target.
func (b *Suite) beside(what string, edge, peer *contender) {
	b.Result(what, measure.Spread("%.2f", edge.against(peer, load.Round.PerCPUSecond)))
}

func (b *Suite) atMost(what string, ratios []float64, most float64) {
	b.Target(what, measure.Spread("%.2f", ratios), fmt.Sprintf("%.2f or less", most), measure.Median(ratios) <= most)
}

func (b *Suite) rates(contenders ...*contender) {
	for _, c := range contenders {
		line := measure.Spread("%.0f", c.each(load.Round.Rate)) + " /s"
		if c.rounds[0].CPU > 0 {
			line += ", " + measure.Spread("%.1f", c.each(load.Round.Micros)) + " µs of CPU each"
		}
		if c.rounds[0].P99 > 0 {
			line += fmt.Sprintf(", p50 %.2f ms, p99 %.2f ms", measure.Median(c.each(load.Round.Middle)), measure.Median(c.each(load.Round.Tail)))
		}
		if c.rounds[0].Protocol != "" {
			line += ", " + c.rounds[0].Protocol
		}
		b.Figure(c.name, "%s", line)
	}
}

// server is where a plan is aimed.
type server struct {
	name, address, tlsAddress string
	pid                       int
}

func serverOf(edge *stack.Edge) *server {
	return &server{name: "Pipit", address: strings.TrimPrefix(edge.URL, "http://"), pid: edge.PID()}
}

// drive carries a plan out against the server, from the client's core if pinned.
func (s *server) drive(ctx context.Context, plan driver.Plan, length time.Duration, pinned bool) (load.Round, error) {
	plan.Address, plan.Length = s.address, length
	if plan.TLS != nil {
		plan.Address = s.tlsAddress
	}
	return load.Drive(ctx, plan, pinned, s.pid)
}

// facing returns a contender that gets the same plan in each round, from the other core.
func (s *server) facing(ctx context.Context, name string, plan driver.Plan, length time.Duration) *contender {
	return &contender{name: name, run: func(round int) (load.Round, error) { return s.again(ctx, plan, round, length, true) }}
}

// again is drive for a plan that each round repeats. The round that warms goes through all of it.
func (s *server) again(
	ctx context.Context, plan driver.Plan, round int, length time.Duration, pinned bool,
) (load.Round, error) {
	if round == 0 && plan.Rate == 0 {
		plan.Once, length = true, time.Minute
	}
	return s.drive(ctx, plan, length, pinned)
}

// withSink is with, for edges that ship their clicks to a counter, since ingest would need a core of its own.
func (b *Suite) withSink(ctx context.Context, options stack.Options, work func(*installation) error) error {
	var sink load.ClickSink
	ingest := httptest.NewServer(&sink)
	defer ingest.Close()
	options.EdgeArgs = slices.Concat(options.EdgeArgs, []string{"--ingest-url", ingest.URL, "--profiles"})
	options.ControlArgs = slices.Concat(options.ControlArgs, []string{"--profiles"})
	return b.with(ctx, options, func(s *installation) error {
		s.sink = &sink
		return work(s)
	})
}

// isolate gives the edge the server's core, and everything else the other, until the returned function is called.
func (s *installation) isolate(ctx context.Context) (release func(), err error) {
	edge := s.Edges[0]
	edge.Stop()
	edge.Wrapper = load.OnCore(load.ServerCore)
	if release, err = measure.PinFamily(load.ClientCore); err != nil {
		return release, err
	}
	return release, edge.Start(ctx)
}

package suite

import (
	"context"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/load/driver"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

// ruledRow has rules that no request matches, so that all are tried, and then a split.
func ruledRow(i int) string {
	return fmt.Sprintf(`{"url":%q,"rules":[{"country":["AQ"],"block":true},{"os":["linux"],"url":"https://shop.example/linux"},`+
		`{"language":["ja"],"url":"https://shop.example/ja"},{"query":{"beta":"*"},"url":"https://shop.example/beta"},`+
		`{"split":[{"url":%[1]q},{"url":%[1]q}]}]}`, destination(i))
}

// arena is an edge and its rivals on one core, all with the same links.
type arena struct {
	*installation
	codes, ruled             []string
	hot                      driver.Plan
	edge, nginx, quiet, bare server
}

func linksOf(codes []string) load.Links {
	return func(i int) (string, string) { return codes[i], destination(i) }
}

func (b *Suite) inArena(ctx context.Context, options stack.Options, work func(*arena) error) error {
	return b.withSink(ctx, options, func(s *installation, sink *load.ClickSink) (err error) {
		a := &arena{installation: s}
		if a.codes, err = s.fill(ctx, b.size(100_000), plainRow); err != nil {
			return err
		}
		if a.ruled, err = s.fill(ctx, len(a.codes), ruledRow); err != nil {
			return err
		}
		distinct := load.Distinct(a.codes)
		a.hot = load.Links(func(i int) (string, string) { return linksOf(a.codes)(distinct[i]) }).Hot(len(distinct))
		release, err := s.isolate(ctx)
		defer release()
		if err != nil {
			return err
		}
		a.edge = serverOf(s.Edges[0])
		for rival, log := range map[*server]bool{&a.nginx: true, &a.quiet: false} {
			process, address, err := load.StartNginx(ctx, s.Dir, a.codes, destination, log)
			if err != nil {
				return err
			}
			defer process.Stop()
			*rival = server{address, process.PID()}
		}
		bare, address, err := load.StartBare(ctx, linksOf(a.codes).EachOnce(0, len(a.codes)))
		if err != nil {
			return err
		}
		defer bare.Stop()
		a.bare = server{address, bare.PID()}
		if err := s.rest(ctx); err != nil {
			return err
		}
		if err := work(a); err != nil {
			return err
		}
		metrics, err := s.Edges[0].Metrics(ctx)
		s.Edges[0].Stop()
		redirects := int64(metrics.Sum("pipit_edge_answers_total", `"302"`))
		b.Target("clicks shipped", fmt.Sprintf("%d of %d", sink.Clicks.Load(), redirects), "all", sink.Clicks.Load() == redirects)
		return err
	})
}

func (b *Suite) redirects(ctx context.Context) error {
	return b.inArena(ctx, stack.Options{}, func(a *arena) error {
		for _, step := range []func(context.Context, *arena) error{b.hot, b.underWrk, b.reconnecting} {
			if err := step(ctx, a); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *Suite) hot(ctx context.Context, a *arena) error {
	b.Section(fmt.Sprintf("Hot redirects: %d links, Zipf keys, 32 connections, one core; median (least–most) of %d alternating rounds", len(a.codes), b.sprints()))
	length := b.length(time.Second)
	nginx, quiet, bare := a.nginx.facing(ctx, "nginx, buffered log", a.hot, length), a.quiet.facing(ctx, "nginx, no log", a.hot, length), a.bare.facing(ctx, "bare fasthttp", a.hot, length)
	ruled := a.edge.facing(ctx, "Pipit, five rules", linksOf(a.ruled).Hot(len(a.ruled)), length)
	var allocations []float64
	plain := &contender{name: "Pipit", run: func(n int) (load.Round, error) {
		before, _ := a.Edges[0].Metrics(ctx) // an edge that does not answer fails the round
		round, err := a.edge.again(ctx, a.hot, n, length, true)
		after, _ := a.Edges[0].Metrics(ctx)
		allocations = append(allocations, (after["go_memstats_mallocs_total"]-before["go_memstats_mallocs_total"])/float64(round.Requests))
		return round, err
	}}
	if err := b.sprint(nginx, plain, ruled, quiet, bare); err != nil {
		return err
	}
	b.rates(nginx, quiet, bare, plain, ruled)
	b.atLeast("redirects per CPU second, against nginx", plain.against(nginx, load.Round.PerCPUSecond), 1)
	b.Figure("against nginx with no log", "%s", measure.Spread("%.2f", plain.against(quiet, load.Round.PerCPUSecond)))
	b.Figure("against bare fasthttp", "%s", measure.Spread("%.2f", plain.against(bare, load.Round.PerCPUSecond)))
	b.atLeast("a link with rules, against a plain one", ruled.against(plain, load.Round.PerCPUSecond), 0.8)
	b.Figure("allocations per redirect, of the whole process", "%.3f (Ristretto's own is 1/64, or 0.016)", measure.Median(allocations[1:]))
	return nil
}

// underWrk checks our own driver's result with a well-known one.
func (b *Suite) underWrk(ctx context.Context, a *arena) error {
	b.Section("The same under wrk, which checks only the status")
	wrk, err := load.NewWrk(a.Dir, a.hot)
	under := func(name string, s server) *contender {
		return &contender{name: name, run: func(int) (load.Round, error) { return wrk.Run(ctx, s.address, s.pid, b.length(time.Second)) }}
	}
	nginx, edge := under("nginx, buffered log", a.nginx), under("Pipit", a.edge)
	if err == nil {
		err = b.sprint(nginx, edge)
	}
	if err == nil {
		b.rates(nginx, edge)
		b.atLeast("under wrk, against nginx", edge.against(nginx, load.Round.PerCPUSecond), 1)
	}
	return err
}

func (b *Suite) reconnecting(ctx context.Context, a *arena) error {
	b.Section("A new connection for each request")
	plan, length := load.Reconnecting(a.hot), b.length(time.Second)
	nginx, edge := a.nginx.facing(ctx, "nginx, buffered log", plan, length), a.edge.facing(ctx, "Pipit", plan, length)
	err := b.sprint(nginx, edge)
	if err == nil {
		b.rates(nginx, edge)
		b.atLeast("new connections per CPU second, against nginx", edge.against(nginx, load.Round.PerCPUSecond), 0.9)
	}
	return err
}

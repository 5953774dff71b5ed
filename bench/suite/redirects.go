package suite

import (
	"context"
	"fmt"
	"net/http/httptest"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

// contender is a server with the load that it gets.
type contender struct {
	name, url string
	pid       int
	wrk       load.Wrk
	rounds    []load.Round
}

func (c *contender) each(figure func(load.Round) float64) (figures []float64) {
	for _, round := range c.rounds {
		figures = append(figures, figure(round))
	}
	return figures
}

// against compares round by round, since the machine's speed drifts.
func (c *contender) against(other *contender) (ratios []float64) {
	for i, round := range c.rounds {
		ratios = append(ratios, round.PerCPUSecond()/other.rounds[i].PerCPUSecond())
	}
	return ratios
}

// ruledRow has rules that no request matches, so that all are tried, and then a split.
func ruledRow(i int) string {
	return fmt.Sprintf(`{"url":%q,"rules":[{"country":["AQ"],"block":true},{"os":["linux"],"url":"https://shop.example/linux"},`+
		`{"language":["ja"],"url":"https://shop.example/ja"},{"query":{"beta":"*"},"url":"https://shop.example/beta"},`+
		`{"split":[{"url":%[1]q},{"url":"https://shop.example/offers/b"}]}]}`, destination(i))
}

func (b *Suite) redirects(ctx context.Context) error {
	links := b.size(100_000)
	b.Section(fmt.Sprintf("Hot redirects: %d links, Zipf keys, 32 connections; median (least–most) of %d alternating rounds", links, b.Rounds))
	// Ingest would need a third core, so the edge ships its clicks to a counter.
	var sink load.ClickSink
	ingest := httptest.NewServer(&sink)
	defer ingest.Close()
	return b.with(ctx, stack.Options{EdgeArgs: []string{"--ingest-url", ingest.URL, "--profiles"}}, func(s *installation) error {
		edge := s.Edges[0]
		edge.Stop()
		edge.Env = []string{"GOMAXPROCS=1"}
		if err := edge.Start(ctx); err != nil {
			return err
		}
		nginx, plain, ruled := &contender{name: "nginx"}, &contender{name: "Pipit"}, &contender{name: "Pipit, five rules"}
		var codes []string
		for c, row := range map[*contender]func(int) string{plain: plainRow, ruled: ruledRow} {
			made, err := s.fill(ctx, links, row)
			if err != nil {
				return err
			}
			if c.wrk, err = load.NewWrk(s.Dir, c.name, made); err != nil {
				return err
			}
			if c.url, c.pid = edge.URL, edge.PID(); c == plain {
				codes = made
			}
		}
		process, url, err := load.StartNginx(ctx, s.Dir, codes, destination)
		if err != nil {
			return err
		}
		defer process.Stop()
		nginx.url, nginx.pid, nginx.wrk = url, process.PID(), plain.wrk
		if err := s.rest(ctx); err != nil {
			return err
		}
		if err := measure.Pin(edge.PID(), load.ServerCore); err != nil {
			return err
		}
		return b.race(ctx, edge, &sink, nginx, plain, ruled)
	})
}

func (b *Suite) race(ctx context.Context, edge *stack.Edge, sink *load.ClickSink, nginx, plain, ruled *contender) error {
	var allocations []float64
	for round := range 1 + b.Rounds { // the first warms the caches
		for _, c := range []*contender{nginx, plain, ruled} {
			before, err := edge.Metrics(ctx)
			if err != nil {
				return err
			}
			result, err := c.wrk.Run(ctx, c.url, c.pid, b.length(5*time.Second))
			if err != nil {
				return err
			}
			after, err := edge.Metrics(ctx)
			if err != nil {
				return err
			}
			if round > 0 {
				c.rounds = append(c.rounds, result)
			}
			if round > 0 && c == plain {
				allocations = append(allocations, (after["go_memstats_mallocs_total"]-before["go_memstats_mallocs_total"])/float64(result.Requests))
			}
		}
	}
	for _, c := range []*contender{nginx, plain, ruled} {
		b.Figure(c.name, "%s /s, %s µs of CPU each, p50 %.2f ms, p99 %.2f ms", measure.Spread("%.0f", c.each(load.Round.Rate)),
			measure.Spread("%.1f", c.each(func(r load.Round) float64 { return 1e6 / r.PerCPUSecond() })),
			measure.Median(c.each(func(r load.Round) float64 { return r.P50.Seconds() * 1000 })), measure.Median(c.each(func(r load.Round) float64 { return r.P99.Seconds() * 1000 })))
	}
	b.Target("redirects per CPU second, against nginx", measure.Spread("%.2f", plain.against(nginx)), "0.85 or more", measure.Median(plain.against(nginx)) >= 0.85)
	b.Target("a link with rules, against a plain one", measure.Spread("%.2f", ruled.against(plain)), "0.80 or more", measure.Median(ruled.against(plain)) >= 0.8)
	b.Figure("allocations per redirect, of the whole process", "%.3f (Ristretto's own is 1/64, or 0.016)", measure.Median(allocations))

	metrics, err := edge.Metrics(ctx)
	edge.Stop()
	redirects := int64(metrics.Sum("pipit_edge_answers_total", `"302"`))
	b.Target("clicks shipped", fmt.Sprintf("%d of %d", sink.Clicks.Load(), redirects), "all", sink.Clicks.Load() == redirects)
	return err
}

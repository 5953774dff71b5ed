package suite

import (
	"context"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/stack"
)

// tiers measures links that the edge does not have in memory. Every part shares both cores.
func (b *Suite) tiers(ctx context.Context) error {
	links := b.size(1_000_000)
	return b.withSink(ctx, stack.Options{}, func(s *installation, _ *load.ClickSink) error {
		if err := s.seed(ctx, links); err != nil {
			return err
		}
		if err := b.cold(ctx, s, links); err != nil {
			return err
		}
		return b.firstClicks(ctx, s, links)
	})
}

func (b *Suite) cold(ctx context.Context, s *installation, links int) error {
	b.Section(fmt.Sprintf("Cold links: each once, found only in Postgres, of %d; 64 connections, all on both cores", links))
	ours := b.coldVisits(ctx, "Pipit", s, links)
	theirs := &contender{name: "pgbench, the same rows by key", run: func(int) (load.Round, error) {
		return load.Pgbench(ctx, s.DatabaseURL, fmt.Sprintf("\\set n random(0, %d)\nSELECT * FROM links WHERE code = left(md5(:n), 12) AND domain_id = 1", links-1), b.length(3*time.Second))
	}}
	var spent costs
	ours.run = spent.of(s, ours.run)
	err := b.race(theirs, ours)
	if err == nil {
		b.rates(theirs, ours)
		b.Figure("CPU of a cold redirect", "%s", &spent)
		b.atLeast("cold redirects, against pgbench", ours.against(theirs, load.Round.Rate), 0.8)
	}
	return err
}

// firstClicks visits the links that cold has left in Redis, on an edge that has forgotten them.
func (b *Suite) firstClicks(ctx context.Context, s *installation, links int) error {
	b.Section("First clicks: each link once, found in Redis; 64 connections, all on both cores")
	edge := s.Edges[0]
	edge.Stop()
	if err := edge.Start(ctx); err != nil {
		return err
	}
	first, plan := b.coldVisits(ctx, "first clicks", s, links), seeded.Hot(b.size(100_000))
	plan.Connections = 64
	hot := &contender{name: "hot", run: func(round int) (load.Round, error) {
		return serverOf(edge).again(ctx, plan, round, b.length(2*time.Second), false)
	}}
	var spent costs
	first.run = spent.of(s, first.run)
	if err := b.race(first, hot); err != nil {
		return err
	}
	metrics, err := edge.Metrics(ctx)
	inRedis, inPostgres := metrics.Sum("pipit_edge_lookups_total", `tier="redis"`, `"hit"`), metrics.Sum("pipit_edge_lookups_total", `tier="control"`)
	if inPostgres > inRedis/100 {
		err = fmt.Errorf("%.0f links came from Redis, and %.0f from Postgres", inRedis, inPostgres)
	}
	b.rates(hot, first)
	b.Figure("CPU of a first click", "%s", &spent)
	b.atLeast("first clicks, against the hot rate", first.against(hot, load.Round.Rate), 0.4)
	return err
}

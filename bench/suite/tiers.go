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

// tiers measures links that the edge does not have in memory, and single creates. Every part shares both cores.
func (b *Suite) tiers(ctx context.Context) error {
	links := b.size(1_000_000)
	return b.withSink(ctx, stack.Options{}, func(s *installation, _ *load.ClickSink) error {
		if err := s.seed(ctx, links); err != nil {
			return err
		}
		for _, step := range []func(context.Context, *installation, int) error{b.cold, b.firstClicks, b.creates} {
			if err := step(ctx, s, links); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *Suite) cold(ctx context.Context, s *installation, links int) error {
	b.Section(fmt.Sprintf("Cold links: each once, found only in Postgres, of %d; 64 connections, all on both cores", links))
	ours := b.coldVisits(ctx, "Pipit", s, links)
	theirs := &contender{name: "pgbench, the same rows by key", run: func(int) (load.Round, error) {
		return load.Pgbench(ctx, s.DatabaseURL, fmt.Sprintf("\\set n random(0, %d)\nSELECT * FROM links WHERE code = left(md5(:n), 12) AND domain_id = 1", links-1), b.length(3*time.Second))
	}}
	err := b.race(theirs, ours)
	if err == nil {
		b.rates(theirs, ours)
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
	hot := &contender{name: "hot", run: func(int) (load.Round, error) { return serverOf(edge).drive(ctx, plan, b.length(2*time.Second), false) }}
	if err := b.race(first, hot); err != nil {
		return err
	}
	metrics, err := edge.Metrics(ctx)
	inRedis, inPostgres := metrics.Sum("pipit_edge_lookups_total", `tier="redis"`, `"hit"`), metrics.Sum("pipit_edge_lookups_total", `tier="control"`)
	if inPostgres > inRedis/100 {
		err = fmt.Errorf("%.0f links came from Redis, and %.0f from Postgres", inRedis, inPostgres)
	}
	b.rates(hot, first)
	b.atLeast("first clicks, against the hot rate", first.against(hot, load.Round.Rate), 0.4)
	return err
}

func (b *Suite) creates(ctx context.Context, s *installation, _ int) error {
	b.Section("Single creates: durable, 64 clients, all on both cores")
	ours := b.singleCreates(ctx, "Pipit, over HTTP", s)
	theirs := &contender{name: "pgbench, into links and link_reuse", run: func(int) (load.Round, error) {
		return load.Pgbench(ctx, s.DatabaseURL, "\\set n random(1000000000, 1000000000000000)\n"+fmt.Sprintf(insertNumbered, "(SELECT :n::bigint AS n) one"), b.length(4*time.Second))
	}}
	err := cmp.Or(s.rest(ctx), b.race(theirs, ours))
	if err == nil {
		b.rates(theirs, ours)
		b.atLeast("creates, against pgbench", ours.against(theirs, load.Round.Rate), 1)
		rate := measure.Median(ours.each(load.Round.Rate))
		b.Target("creates a second", fmt.Sprintf("%.0f", rate), "10,000 or more", rate >= 10_000)
	}
	return err
}

// growth runs a small and a large installation side by side.
func (b *Suite) growth(ctx context.Context) error {
	few, many := b.size(1_000_000), b.size(10_000_000)
	b.Section(fmt.Sprintf("Growth: %d links against %d; 64 connections, all on both cores", many, few))
	return b.withSink(ctx, stack.Options{}, func(small *installation, _ *load.ClickSink) error {
		return b.withSink(ctx, stack.Options{}, func(large *installation, _ *load.ClickSink) error {
			if err := cmp.Or(small.seed(ctx, few), large.seed(ctx, many)); err != nil {
				return err
			}
			var bytes float64
			if err := large.db.QueryRow(ctx, `SELECT pg_total_relation_size('links') + pg_total_relation_size('link_reuse')`).Scan(&bytes); err != nil {
				return err
			}
			b.Figure("bytes of a link and its reuse row, with indexes", "%.0f", bytes/float64(many))
			plan := seeded.Hot(b.size(100_000))
			for _, kind := range []struct {
				name string
				on   func(name string, s *installation) *contender
			}{
				{"cold redirects", func(name string, s *installation) *contender { return b.coldVisits(ctx, name, s, few) }},
				{"hot redirects", func(name string, s *installation) *contender {
					return &contender{name: name, run: func(int) (load.Round, error) {
						return serverOf(s.Edges[0]).drive(ctx, plan, b.length(2*time.Second), false)
					}}
				}},
				{"creates", func(name string, s *installation) *contender { return b.singleCreates(ctx, name, s) }},
			} {
				before, after := kind.on(kind.name+", small", small), kind.on(kind.name+", large", large)
				if err := b.race(before, after); err != nil {
					return err
				}
				b.rates(before, after)
				b.atLeast(kind.name+", large against small", after.against(before, load.Round.Rate), 0.8)
			}
			return nil
		})
	})
}

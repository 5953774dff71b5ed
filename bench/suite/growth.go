package suite

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/stack"
)

// growth runs a small and a large installation side by side.
func (b *Suite) growth(ctx context.Context) error {
	few, many := b.size(1_000_000), b.size(10_000_000)
	b.Section(fmt.Sprintf("Growth: %d links against %d; 64 connections, all on both cores", many, few))
	return b.withSink(ctx, stack.Options{}, func(small *installation) error {
		return b.withSink(ctx, stack.Options{}, func(large *installation) error {
			if err := cmp.Or(small.seed(ctx, few), large.seed(ctx, many)); err != nil {
				return err
			}
			var bytes float64
			if err := large.db.QueryRow(ctx, `SELECT pg_total_relation_size('links') + pg_total_relation_size('link_reuse')`).Scan(&bytes); err != nil {
				return err
			}
			b.Figure("bytes of a link and its reuse row, with indexes", "%.0f", bytes/float64(many))
			links := map[*installation]int{small: few, large: many}
			for _, kind := range []struct {
				name string
				on   func(name string, s *installation) *contender
			}{
				{"cold redirects", func(name string, s *installation) *contender {
					return b.coldVisits(ctx, name, s, links[s])
				}},
				{"hot redirects", func(name string, s *installation) *contender {
					plan := seeded.Shuffled(links[s]).Hot(b.size(100_000))
					return &contender{name: name, run: func(round int) (load.Round, error) {
						return serverOf(s.Edges[0]).again(ctx, plan, round, b.length(2*time.Second), false)
					}}
				}},
				{"creates", func(name string, s *installation) *contender { return b.singleCreates(ctx, name, s) }},
			} {
				before, after := kind.on(kind.name+", small", small), kind.on(kind.name+", large", large)
				if err := b.compare(before, after); err != nil {
					return err
				}
				b.atLeast(kind.name+", large against small", after.against(before, load.Round.Rate), 0.8)
			}
			return nil
		})
	})
}

package suite

import (
	"context"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/stack"
)

// cold measures links that only Postgres has. Every part shares both cores.
func (b *Suite) cold(ctx context.Context) error {
	links := b.size(1_000_000)
	b.Section(fmt.Sprintf("Cold links: each once, at random from %d; 64 connections, all on both cores", links))
	return b.withSink(ctx, stack.Options{}, func(s *installation) error {
		if err := s.seed(ctx, links); err != nil {
			return err
		}
		var spent costs
		ours := b.coldVisits(ctx, "Pipit", s, links)
		ours.run = spent.of(s, ours.run)
		theirs := &contender{name: "pgbench, the same rows by key", run: func(int) (load.Round, error) {
			const script = "\\set n random(0, %d)\nSELECT * FROM links WHERE code = left(md5(:n), 12) AND domain_id = 1"
			return load.Pgbench(ctx, s.DatabaseURL, fmt.Sprintf(script, links-1), b.length(3*time.Second))
		}}
		if err := b.compare(theirs, ours); err != nil {
			return err
		}
		b.Figure("CPU of a cold redirect", "%s", &spent)
		b.atLeast("cold redirects, against pgbench", ours.against(theirs, load.Round.Rate), 0.8)
		return nil
	})
}

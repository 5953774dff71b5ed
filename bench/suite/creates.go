package suite

import (
	"context"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

func (b *Suite) creates(ctx context.Context) error {
	links := b.size(1_000_000)
	b.Section(fmt.Sprintf("Single creates on top of %d links: durable, 64 clients, all on both cores", links))
	return b.withSink(ctx, stack.Options{}, func(s *installation, _ *load.ClickSink) error {
		if err := s.seed(ctx, links); err != nil {
			return err
		}
		ours, spent := b.singleCreates(ctx, "Pipit, over HTTP", s), costs{}
		ours.run = spent.of(s, ours.run)
		theirs := &contender{name: "pgbench, into links and link_reuse", run: func(int) (load.Round, error) {
			return load.Pgbench(ctx, s.DatabaseURL, "\\set n random(1000000000, 1000000000000000)\n"+fmt.Sprintf(insertNumbered, "(SELECT :n::bigint AS n) one"), b.length(4*time.Second))
		}}
		if err := b.race(theirs, ours); err != nil {
			return err
		}
		b.rates(theirs, ours)
		b.Figure("CPU of a create", "%s", &spent)
		b.atLeast("creates, against pgbench", ours.against(theirs, load.Round.Rate), 1)
		rate := measure.Median(ours.each(load.Round.Rate))
		b.Target("creates a second", fmt.Sprintf("%.0f", rate), "10,000 or more", rate >= 10_000)
		return nil
	})
}

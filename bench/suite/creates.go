package suite

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

func (b *Suite) creates(ctx context.Context) error {
	links := b.size(1_000_000)
	b.Section(fmt.Sprintf("Single creates on top of %d links, a tenth of them repeats: durable, 64 clients", links))
	return b.withSink(ctx, stack.Options{}, func(s *installation) error {
		if err := s.seed(ctx, links); err != nil {
			return err
		}
		ours, spent := b.singleCreates(ctx, "Pipit, over HTTP", s), costs{}
		ours.run = spent.of(s, ours.run)
		theirs := &contender{name: "pgbench, into links and link_reuse", run: func(int) (load.Round, error) {
			return load.Pgbench(ctx, s.DatabaseURL, "\\set n random(1000000000, 1000000000000000)\n"+fmt.Sprintf(insertNumbered, "(SELECT :n::bigint AS n) one"), b.length(4*time.Second))
		}}
		if err := b.compare(theirs, ours); err != nil {
			return err
		}
		b.Figure("CPU of a create", "%s", &spent)
		b.atLeast("creates, against pgbench", ours.against(theirs, load.Round.Rate), 1)
		rate := measure.Median(ours.each(load.Round.Rate))
		b.Target("creates a second", fmt.Sprintf("%.0f", rate), "10,000 or more", rate >= 10_000)
		return b.singleEdits(ctx, s, links)
	})
}

func (b *Suite) singleEdits(ctx context.Context, s *installation, links int) error {
	b.Section("Single edits of those links, likewise")
	var spent costs
	shuffled := seeded.Shuffled(links)
	ours := &contender{name: "Pipit, over HTTP", run: spent.of(s, func(round int) (load.Round, error) {
		plan := load.Calls(s.API, min(links, 50_000), http.StatusOK, func(i int) (string, string, string) {
			code, url := shuffled(i)
			return http.MethodPatch, "/v1/links/" + code, fmt.Sprintf(`{"url":"%s&edit=%d"}`, url, round)
		})
		plan.Length = b.length(2 * time.Second)
		return load.Drive(ctx, plan, false, 0)
	})}
	err := b.compare(ours)
	if err == nil {
		b.Figure("CPU of an edit", "%s", &spent)
	}
	return err
}

package suite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
)

// first visits links that Redis has, in random order, on an edge that is started afresh for each round.
func (b *Suite) first(ctx context.Context) error {
	b.Section("First clicks: each link once, found in Redis; the edge's and Redis's CPU together")
	return b.inArena(ctx, usual, func(a *arena) error {
		peers, err := a.start(ctx, nginxLogged)
		if err != nil {
			return err
		}
		plan := a.links.Shuffled(a.count).EachOnce(0, a.count)
		firstWrk, firstErr := a.underWrk("first click", plan)
		hotWrk, hotErr := a.underWrk("hot", a.hot)
		if err := errors.Join(firstErr, hotErr); err != nil {
			return err
		}
		enter := func(r row) *contender {
			c := a.enter(ctx, a.edge, row{r.name, a.fromRedis(r.generate)})
			c.prepare = func() error { return a.restartEdge(ctx) }
			return c
		}
		edge := pair{enter(driven("first click", plan)), enter(firstWrk)}
		nginx := pair{a.enter(ctx, peers[0], driven("hot", a.hot)), a.enter(ctx, peers[0], hotWrk)}
		if err := b.compare(nginx.own, edge.own, nginx.wrk, edge.wrk); err != nil {
			return err
		}
		b.lowerAtLeast("a first click, against a hot one from nginx", edge, nginx, 0.45)
		return nil
	})
}

// fromRedis adds Redis's CPU to a round's, and fails one whose links came from elsewhere.
func (a *arena) fromRedis(generate generator) generator {
	return func(ctx context.Context, s *server, length time.Duration) (load.Round, error) {
		before := measure.CPU(a.Redis.PID())
		round, err := generate(ctx, s, length)
		if err != nil {
			return round, err
		}
		round.CPU += measure.CPU(a.Redis.PID()) - before
		metrics, err := a.Edges[0].Metrics(ctx)
		found := metrics.Sum("pipit_edge_lookups_total", `tier="redis"`, `"hit"`)
		if err == nil && found < 0.99*float64(round.Requests) {
			err = fmt.Errorf("only %.0f of %d links came from Redis", found, round.Requests)
		}
		return round, err
	}
}

package suite

import (
	"context"
	"fmt"

	"pipit/bench/load"
	"pipit/bench/measure"
)

var (
	nginxLogged = load.Nginx("nginx", true)
	nginxQuiet  = load.Nginx("nginx", false)
)

func (b *Suite) hot(ctx context.Context) error {
	b.Section("Hot redirects: Zipf keys, 32 connections that are kept alive")
	return b.inArena(ctx, usual, func(a *arena) error {
		peers, err := a.start(ctx, nginxLogged, nginxQuiet, load.HAProxy)
		if err != nil {
			return err
		}
		own := driven("hot", a.hot)
		wrk, err := a.underWrk("hot", a.hot)
		if err != nil {
			return err
		}
		enter := func(s *server) pair { return pair{a.enter(ctx, s, own), a.enter(ctx, s, wrk)} }
		edge, logged, quiet := enter(a.edge), enter(peers[0]), enter(peers[1])
		haproxy := a.enter(ctx, peers[2], own)
		plainServer, err := a.startPlainServer(ctx)
		if err != nil {
			return err
		}
		plain := enter(plainServer)
		err = b.compare(logged.own, edge.own, quiet.own, plain.own, haproxy, logged.wrk, edge.wrk, quiet.wrk, plain.wrk)
		if err != nil {
			return err
		}
		b.lowerAtLeast("hot, against Pipit with --plain-server", edge, plain, 1.1)
		b.lowerAtLeast("hot, against nginx with a buffered log", edge, logged, 1.15)
		b.lowerAtLeast("hot, against nginx with no log", edge, quiet, 1.05)
		b.beside("hot, against HAProxy", edge.own, haproxy)
		return nil
	})
}

func (b *Suite) connections(ctx context.Context) error {
	b.Section("A new plain connection for each click: our driver closes it, and wrk asks the server to")
	return b.inArena(ctx, usual, func(a *arena) error {
		peers, err := a.start(ctx, nginxLogged, load.HAProxy)
		if err != nil {
			return err
		}
		plan := a.hot
		plan.Reconnect = true
		own := driven("new connection", plan)
		wrk, err := a.underWrk("new connection", load.AskingToClose(a.hot))
		if err != nil {
			return err
		}
		enter := func(s *server) pair { return pair{a.enter(ctx, s, own), a.enter(ctx, s, wrk)} }
		edge, nginx := enter(a.edge), enter(peers[0])
		haproxy := a.enter(ctx, peers[1], own)
		if err := b.compare(nginx.own, edge.own, haproxy, nginx.wrk, edge.wrk); err != nil {
			return err
		}
		b.lowerAtLeast("a new plain connection, against nginx", edge, nginx, 1.1)
		b.beside("a new plain connection, against HAProxy", edge.own, haproxy)
		return nil
	})
}

// ruledRow has rules that no request matches, so that all are tried, and then a split.
func ruledRow(i int) string {
	return fmt.Sprintf(`{"url":%q,"rules":[{"country":["AQ"],"block":true},`+
		`{"os":["linux"],"url":"https://shop.example/linux"},`+
		`{"language":["ja"],"url":"https://shop.example/ja"},{"query":{"beta":"*"},"url":"https://shop.example/beta"},`+
		`{"split":[{"url":%[1]q},{"url":%[1]q}]}]}`, destination(i))
}

func (b *Suite) rules(ctx context.Context) error {
	b.Section("Hot redirects of links with five rules")
	return b.inArena(ctx, usual, func(a *arena) error {
		codes, err := a.fill(ctx, len(a.codes), ruledRow)
		if err != nil {
			return err
		}
		plan := linksOf(codes).Hot(len(codes))
		if _, err := a.edge.again(ctx, plan, 0, 0, true); err != nil {
			return err
		}
		if err := a.rest(ctx); err != nil {
			return err
		}
		plain := a.enter(ctx, a.edge, driven("no rules", a.hot))
		ruled := a.enter(ctx, a.edge, driven("five rules", plan))
		var allocations []float64
		run := plain.run
		plain.run = func(n int) (load.Round, error) {
			const metric = "go_memstats_mallocs_total"
			before, _ := a.Edges[0].Metrics(ctx) // an edge that does not answer fails the round
			round, err := run(n)
			after, _ := a.Edges[0].Metrics(ctx)
			allocations = append(allocations, (after[metric]-before[metric])/float64(round.Requests))
			return round, err
		}
		if err := b.compare(plain, ruled); err != nil {
			return err
		}
		b.atLeast("a link with rules, against a plain one", ruled.against(plain, load.Round.PerCPUSecond), 0.8)
		b.Figure("allocations per redirect, of the whole process", "%.3f", measure.Median(allocations[1:]))
		return nil
	})
}

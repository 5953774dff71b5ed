package suite

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

const steadyRate = 20_000

func (b *Suite) latency(ctx context.Context) error {
	// Bans are off, since they would end the scan.
	return b.inArena(ctx, stack.Options{EdgeArgs: []string{"--scan-limit", "0"}}, func(a *arena) error {
		b.Section(fmt.Sprintf("Latency of hot redirects at a fixed %d/s, from each request's due time; the server has one core, all else the other", steadyRate))
		if !load.Punctual() {
			b.Figure("there is no real-time priority", "other programs' turns count too; run as root")
		} else if err := cmp.Or(load.Favour(a.edge.pid), load.Favour(a.nginx.pid)); err != nil {
			return err
		}
		if _, err := a.edge.drive(ctx, linksOf(a.codes).EachOnce(0, len(a.codes)), time.Minute, true); err != nil {
			return err
		}
		steady, length := a.hot, b.length(1500*time.Millisecond)
		steady.Rate = steadyRate
		nginx, quiet := a.nginx.facing(ctx, "nginx, buffered log", steady, length), a.edge.facing(ctx, "Pipit", steady, length)
		all := []*contender{nginx, quiet}
		for _, d := range []struct {
			name    string
			disturb func(context.Context, int) error
		}{{"a scan of 5,000/s", a.scanning}, {"a bulk job", a.bulking}, {"1,000 edits/s", a.editing}} {
			all = append(all, &contender{name: "during " + d.name, run: func(round int) (load.Round, error) {
				defer a.Edges[0].Visit(ctx, "/", "Host", "settle.invalid") //nolint:errcheck // only waits for the edge to catch up
				return during(ctx, func(ctx context.Context) error { return d.disturb(ctx, round) }, func() (load.Round, error) { return quiet.run(round) })
			}})
		}
		if err := b.sprint(all...); err != nil {
			return err
		}
		for _, c := range all {
			b.Figure(c.name, "p99 %s ms, p50 %.3f ms; the load's own p99 delay %.3f ms", measure.Spread("%.3f", c.each(load.Round.Tail)),
				measure.Median(c.each(load.Round.Middle)), measure.Median(c.each(func(r load.Round) float64 { return r.Delay.Seconds() * 1000 })))
		}
		tail := measure.Median(quiet.each(load.Round.Tail))
		b.Target("p99", fmt.Sprintf("%.3f ms", tail), "under 1 ms", tail < 1)
		b.atMost("p99, against nginx's", quiet.against(nginx, load.Round.Tail), 1.25)
		for _, c := range all[2:] {
			b.atMost("p99 "+c.name+", against quiet", c.against(quiet, load.Round.Tail), 2)
		}
		return nil
	})
}

// during measures while a disturbance lasts. One that ends first spoils the round.
func during(ctx context.Context, disturb func(context.Context) error, measure func() (load.Round, error)) (load.Round, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var early error
	ended := make(chan struct{})
	go func() { early = disturb(ctx); close(ended) }()
	time.Sleep(500 * time.Millisecond) // for it to get going
	round, err := measure()
	select {
	case <-ended:
		return round, cmp.Or(err, fmt.Errorf("the disturbance ended early: %w", early))
	default:
		stop()
		<-ended
		return round, err
	}
}

func (a *arena) scanning(ctx context.Context, _ int) error {
	guesses := load.Guesses(100_000)
	guesses.Once, guesses.Rate = false, 5000
	_, err := a.edge.drive(ctx, guesses, time.Minute, false)
	return err
}

func (a *arena) bulking(ctx context.Context, round int) error {
	_, err := a.fill(ctx, 5_000_000, func(i int) string { return plainRow(round*5_000_000 + i) })
	return err
}

// editing changes the titles of the links that are being visited, the hottest among them.
func (a *arena) editing(ctx context.Context, round int) error {
	edits := load.Calls(a.API, 20_000, http.StatusOK, func(i int) (string, string, string) {
		return http.MethodPatch, "/v1/links/" + a.codes[i%len(a.codes)], fmt.Sprintf(`{"title":"%d %d"}`, round, i)
	})
	edits.Rate, edits.Length = 1000, time.Minute
	_, err := load.Drive(ctx, edits, false, 0)
	return err
}

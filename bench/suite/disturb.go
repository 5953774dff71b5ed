package suite

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"pipit/bench/load"
)

// disturbance is work that goes on while latency is measured.
type disturbance struct {
	name string
	run  func(ctx context.Context, round int) error
	// done counts that work, so that a disturbance which has been starved shows in its rates.
	done  func(context.Context) (float64, error)
	rates []float64
}

func (a *arena) disturbances() []*disturbance {
	counting := func(query string, args ...any) func(context.Context) (float64, error) {
		return func(ctx context.Context) (n float64, err error) {
			err = a.db.QueryRow(ctx, query, args...).Scan(&n)
			return n, err
		}
	}
	refused := func(ctx context.Context) (float64, error) {
		metrics, err := a.Edges[0].Metrics(ctx)
		return metrics.Sum("pipit_edge_answers_total", `"404"`), err
	}
	return []*disturbance{
		{name: "a scan of 5,000/s", run: a.scanning, done: refused},
		{name: "a bulk job", run: a.bulking, done: counting(`SELECT count(*) FROM links`)},
		{name: "1,000 edits/s", run: a.editing, done: counting(`SELECT sum(version) FROM links WHERE code = ANY($1)`, a.hottest())},
	}
}

// during runs a round of a contender while the disturbance lasts. One that ends first spoils the round.
func (d *disturbance) during(ctx context.Context, round int, c *contender) (load.Round, error) {
	idle, err := d.done(ctx)
	if err != nil {
		return load.Round{}, err
	}
	disturbing, stop := context.WithCancel(ctx)
	var early error
	ended := make(chan struct{})
	go func() { early = d.run(disturbing, round); stop(); close(ended) }()
	defer func() { stop(); <-ended }()

	var result load.Round
	var before, after float64
	err = until(disturbing, 50*time.Millisecond, func() (_ bool, err error) {
		before, err = d.done(ctx)
		return before > idle, err
	})
	began := time.Now()
	if err == nil {
		result, err = c.run(round)
	}
	if err == nil {
		after, err = d.done(ctx)
	}
	if disturbing.Err() != nil {
		<-ended
		return result, fmt.Errorf("the disturbance ended early: %w", early)
	}
	d.rates = append(d.rates, (after-before)/time.Since(began).Seconds())
	return result, err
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

// editing gives each of the thousand hottest links a new version once a second. It does so by invalidations
// of 25 links, which an edge cannot tell from edits, since single edits at this rate would need more than their core.
func (a *arena) editing(ctx context.Context, _ int) error {
	const each = 25
	chunks := slices.Collect(slices.Chunk(a.hottest(), each))
	edits := load.Calls(a.API, 1000, http.StatusAccepted, func(i int) (string, string, string) {
		return http.MethodPost, "/v1/invalidations", `{"codes":["` + strings.Join(chunks[i%len(chunks)], `","`) + `"]}`
	})
	edits.Rate, edits.Length = 1000/each, time.Minute
	_, err := load.Drive(ctx, edits, false, 0)
	return err
}

func (a *arena) hottest() []string { return a.codes[:min(1000, len(a.codes))] }

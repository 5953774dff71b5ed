package suite

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

// streams is how many edges the clicks seem to come from.
const streams = 2

// groupedRow is in one of 20 campaigns and has two of 55 tags, each of which ingest must roll up too.
func groupedRow(i int) string {
	return fmt.Sprintf(`{"url":%q,"campaign":"campaign-%d","tags":["region-%d","team-%d"]}`,
		destination(i), i%20, i%50, i/50%5)
}

func (b *Suite) clicks(ctx context.Context) error { return b.clicksIn(ctx, "Postgres", "") }

func (b *Suite) clickHouse(ctx context.Context) error {
	if b.ClickhouseURL == "" {
		b.NotRun("clicks in ClickHouse", "it needs --clickhouse-url")
		return nil
	}
	return b.clicksIn(ctx, "ClickHouse", b.ClickhouseURL)
}

func (b *Suite) clicksIn(ctx context.Context, store, clickHouse string) error {
	b.Section("Clicks in " + store + ": 5,000 user agents, a million addresses; skewed clicks fall on 100,000 links")
	options := stack.Options{ControlArgs: []string{"--profiles", "--clickhouse-url=" + clickHouse}}
	return b.with(ctx, options, func(s *installation) error {
		codes, err := s.fill(ctx, b.size(1_200_000), groupedRow)
		if err != nil {
			return err
		}
		skewed := func(stream int) func() string {
			choose := load.Skewed(rand.New(rand.NewPCG(uint64(stream), 2)), b.size(100_000))
			return func() string { return codes[choose()] }
		}
		var turn atomic.Int64
		distinct := func(int) func() string {
			return func() string { return codes[turn.Add(1)%int64(len(codes))] }
		}
		for _, step := range []func() error{
			func() error { return b.freshness(ctx, s, codes[len(codes)-1]) },
			func() error { return b.history(ctx, s, codes[0], b.size(1_000_000), skewed) },
			func() error { return b.history(ctx, s, codes[0], b.size(9_000_000), skewed) },
			func() error { return b.dashboard(ctx, s) },
			func() error { return b.ingest(ctx, s, "skewed links", 100_000, skewed) },
			func() error { return b.ingest(ctx, s, "a different link each", 20_000, distinct) },
		} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *installation) counted(ctx context.Context, path string) (int64, error) {
	stats, err := stack.Call[struct{ Clicks int64 }](ctx, s.API, http.MethodGet, path, nil)
	return stats.Clicks, err
}

// untilCounted polls stats until they have so many clicks.
func (s *installation) untilCounted(ctx context.Context, pause time.Duration, path string, clicks int64) error {
	return until(ctx, pause, func() (bool, error) {
		counted, err := s.counted(ctx, path)
		return counted == clicks, err
	})
}

// freshness clicks just after each delivery, which is the longest wait.
func (b *Suite) freshness(ctx context.Context, s *installation, code string) error {
	var sent int64
	took, err := measure.Timed(10, func() error {
		if _, err := s.Edges[0].Visit(ctx, "/"+code); err != nil {
			return err
		}
		sent++
		return s.untilCounted(ctx, 10*time.Millisecond, "/v1/links/"+code+"/stats", sent)
	})
	if err == nil {
		b.Target("a click is in the stats, at worst of ten", measure.Millis(slices.Max(took)), "within 2 s", slices.Max(took) <= 2*time.Second)
	}
	return err
}

// history adds clicks that are spread over the last 30 days, and times the questions about them.
func (b *Suite) history(ctx context.Context, s *installation, busiest string, clicks int, links func(int) func() string) error {
	const span, batches = 30 * 24 * time.Hour, 1000
	var edges errgroup.Group
	began := time.Now()
	for i := range streams {
		edges.Go(func() error {
			stream, code := load.NewClickStream(s.Stack), links(i)
			for n := i; n < batches; n += streams {
				if stream.Seal(clicks/batches, time.Now().Add(-span*time.Duration(batches-n)/batches), code); stream.Full() || n+streams >= batches {
					if err := stream.Ship(ctx); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	if err := edges.Wait(); err != nil {
		return err
	}
	b.Result(fmt.Sprintf("%d clicks of 30 days, as fast as they are taken", clicks),
		fmt.Sprintf("%.0f /s", float64(clicks)/time.Since(began).Seconds()))
	total, err := s.counted(ctx, "/v1/stats")
	if err = cmp.Or(err, s.rest(ctx)); err != nil {
		return err
	}
	at := fmt.Sprintf(", %.1f million clicks", float64(total)/1e6)
	link := "/v1/links/" + busiest + "/stats"
	for _, ask := range []struct{ what, path string }{
		{"stats of the busiest link", link},
		{"that link in one country", link + "?country=DE"},
		{"stats of the workspace", "/v1/stats"},
		{"the workspace by hour in Asia/Kolkata", "/v1/stats?interval=hour&tz=Asia/Kolkata"},
		{"the workspace in one country", "/v1/stats?country=DE"},
		{"stats of a campaign", "/v1/stats?campaign=campaign-0"},
		{"a campaign by country and device", "/v1/stats?campaign=campaign-0&country=DE&device=mobile"},
		{"stats of a tag", "/v1/stats?tag=region-0"},
		{"a tag within a campaign", "/v1/stats?tag=region-0&campaign=campaign-0"},
		{"top links", "/v1/stats/top"},
		{"top links in one country", "/v1/stats/top?country=DE"},
	} {
		if err := b.quick(ctx, s.API, ask.what+at, ask.path, 200*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// ingest offers clicks at a fixed rate, whether control keeps up or not, and watches the backlog.
func (b *Suite) ingest(ctx context.Context, s *installation, what string, rate int, links func(int) func() string) error {
	const sealEvery = 100 * time.Millisecond
	before, err := s.counted(ctx, "/v1/stats")
	if err = cmp.Or(err, s.rest(ctx)); err != nil {
		return err
	}
	var (
		length   = b.length(time.Minute)
		batches  = int(length / sealEvery)
		began    = time.Now()
		backlogs [streams][]time.Duration // at each commit, the age of its oldest click
		edges    errgroup.Group
	)
	due := func(batch int) time.Time { return began.Add(time.Duration(batch+1) * sealEvery) }
	for i := range streams {
		edges.Go(func() error {
			stream, code := load.NewClickStream(s.Stack), links(i)
			for n, shipped := 0, began; n < batches && pace.Wait(ctx, wire.ShipEvery-time.Since(shipped)); {
				oldest := due(n)
				for shipped = time.Now(); n < batches && !due(n).After(shipped) && !stream.Full(); n++ {
					stream.Seal(rate/streams/int(time.Second/sealEvery), due(n), code)
				}
				if stream.Full() {
					shipped = began // more is waiting
				}
				if err := stream.Ship(ctx); err != nil {
					return err
				}
				backlogs[i] = append(backlogs[i], time.Since(oldest))
			}
			return nil
		})
	}
	if err := edges.Wait(); err != nil {
		return err
	}
	took := time.Since(began)
	after, err := s.counted(ctx, "/v1/stats")
	offered := int64(rate) * int64(length/time.Second)
	if err == nil && after-before != offered {
		err = fmt.Errorf("%d of %d clicks were counted", after-before, offered)
	}
	quarter := max(1, len(backlogs[0])/4)
	first, last := measure.Median(backlogs[0][:quarter]), measure.Median(backlogs[0][len(backlogs[0])-quarter:])
	b.Target(fmt.Sprintf("%d clicks/s for %s, %s", rate, length, what),
		fmt.Sprintf("backlog %.1f s at first, %.1f s at last, %.1f s at most; done in %.1f s", first.Seconds(), last.Seconds(), slices.Max(slices.Concat(backlogs[:]...)).Seconds(), took.Seconds()),
		"flat (within 1 s)", last < first+time.Second)
	return err
}

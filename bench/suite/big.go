package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
)

// bigRun is an installation that has outgrown its memory.
type bigRun struct {
	sender
	// The sample is of links from all over the table.
	codes, urls []string
}

// big loads personal links until it has a hundred million, or its time or half of the free disk is used.
func (b *Suite) big(ctx context.Context) error {
	const memory = 4 << 30
	b.Section(fmt.Sprintf("The big run: toward %d personal links for %s, with %d GiB for all parts and the file cache",
		b.size(100_000_000), b.BigLoad, memory>>30))
	release, err := measure.LeaveMemory(memory)
	if err != nil {
		return err
	}
	defer release()
	options := stack.Options{ControlArgs: []string{"--profiles", "--api-rate-limit", "0"}}
	return b.with(ctx, options, func(installed *installation) (failed error) {
		s := &bigRun{sender: sender{installation: installed, jobSize: b.size(250_000)}}
		for _, step := range []func(context.Context, *bigRun) error{
			b.bigLoad, b.bigQuestions, b.bigFilter, b.bigCold, b.bigBlast, b.bigBackup,
		} {
			failed = errors.Join(failed, step(ctx, s))
		}
		return failed
	})
}

func freeDisk(dir string) uint64 {
	var disk syscall.Statfs_t
	_ = syscall.Statfs(dir, &disk) // none is free then
	return disk.Bavail * uint64(disk.Bsize)
}

// bigLoad runs a job of each campaign at a time.
func (b *Suite) bigLoad(ctx context.Context, s *bigRun) error {
	pilot, err := s.fill(ctx, pilotLinks, func(i int) string { return personalRow(i, "pilot") })
	if err := cmp.Or(err, s.oddOneOut(ctx)); err != nil {
		return err
	}
	s.firstCode, s.links = pilot[0], pilotLinks
	var (
		began, floor = time.Now(), freeDisk(s.Dir) / 2
		ended        = []time.Time{began}
		sampling     sync.Mutex
	)
	for ; s.links < b.size(100_000_000) && time.Since(began) < b.BigLoad && freeDisk(s.Dir) > floor; s.links += 2 * s.jobSize {
		var jobs errgroup.Group
		for n, campaign := range seasons {
			first := s.links + n*s.jobSize
			jobs.Go(func() error {
				codes, err := s.fill(ctx, s.jobSize, func(i int) string { return personalRow(first+i, campaign) })
				sampling.Lock()
				defer sampling.Unlock()
				for i := 0; i < len(codes); i += 200 {
					s.codes, s.urls = append(s.codes, codes[i]), append(s.urls, personalURL(first+i, campaign))
				}
				return err
			})
		}
		if err := jobs.Wait(); err != nil {
			return err
		}
		ended = append(ended, time.Now())
	}
	var rates []string
	for tenth, turns := 0, len(ended)-1; tenth < 10; tenth++ {
		if from, to := tenth*turns/10, (tenth+1)*turns/10; to > from {
			rates = append(rates, fmt.Sprintf("%.0f", float64(2*s.jobSize*(to-from))/ended[to].Sub(ended[from]).Seconds()))
		}
	}
	b.Result("links loaded", fmt.Sprintf("%d in %s", s.links, time.Since(began).Round(time.Second)))
	b.Result("links a second, by tenth", strings.Join(rates, ", "))
	b.Result("peak memory meanwhile", fmt.Sprintf("control %.0f MiB, the edge %.0f MiB",
		measure.PeakMiB(s.Controls[0].PID()), measure.PeakMiB(s.Edges[0].PID())))
	var all, kept float64
	err = cmp.Or(s.exec(ctx, "ANALYZE", "CHECKPOINT"), b.tableBytes(ctx, &s.sender, func(table string, each float64) {
		if all += each; !temporary.MatchString(table) {
			kept += each
		}
	}))
	b.Target("bytes in Postgres for a link", fmt.Sprintf("%.0f; the database has %.1f GB", kept, all*float64(s.links)/1e9),
		"300 or less", kept <= 300)
	return err
}

// bigQuestions times lists and searches by the clock, since their first answers wait for the disk.
func (b *Suite) bigQuestions(ctx context.Context, s *bigRun) error {
	for _, q := range s.questions() {
		if !strings.HasPrefix(q.path, "/v1/links?") {
			continue
		}
		ask := func() error { return asker{installation: s.installation}.ask(ctx, q) }
		if err := b.within(q.what, 200*time.Millisecond, ask); err != nil {
			return err
		}
	}
	return nil
}

// bigFilter starts a new epoch, for which control builds a filter from the table and Redis has no link.
func (b *Suite) bigFilter(ctx context.Context, s *bigRun) error {
	began := time.Now()
	if _, err := stack.Call[struct{}](ctx, s.API, http.MethodPost, "/v1/invalidations", `{"new_epoch":true}`); err != nil {
		return err
	}
	if err := s.untilTrue(ctx, `SELECT EXISTS (SELECT FROM snapshots JOIN feed_head USING (epoch))`); err != nil {
		return err
	}
	b.Result("a filter built from the table and stored", fmt.Sprintf("%.1f s", time.Since(began).Seconds()))
	s.Edges[0].Stop()
	began = time.Now()
	edge, err := s.AddEdge(ctx)
	if err != nil {
		return err
	}
	s.Edges = s.Edges[1:]
	ready := func(what string) error {
		metrics, err := edge.Metrics(ctx)
		if err == nil && metrics["pipit_edge_filter_fill"] == 0 {
			return errors.New("the edge has no filter")
		}
		b.Target(what, fmt.Sprintf("%.1f s", time.Since(began).Seconds()), "under 30 s", time.Since(began) < 30*time.Second)
		return err
	}
	if err := ready("a new edge is ready"); err != nil {
		return err
	}
	edge.Stop()
	began = time.Now()
	return cmp.Or(edge.Start(ctx), ready("ready again, from its own disk"))
}

func (b *Suite) bigCold(ctx context.Context, s *bigRun) error {
	const rate = 1000
	sample := load.Links(func(i int) (string, string) { return s.codes[i], s.urls[i] }).Shuffled(len(s.codes))
	n := min(20*rate, len(s.codes)/2)
	steady := sample.EachOnce(0, n)
	steady.Rate = rate
	round, err := serverOf(s.Edges[0]).drive(ctx, steady, time.Minute, false)
	if err != nil {
		return err
	}
	b.Result(fmt.Sprintf("cold redirects at %d/s", rate), fmt.Sprintf("p50 %.1f ms, p99 %.1f ms", round.Middle(), round.Tail()))
	round, err = serverOf(s.Edges[0]).drive(ctx, sample.EachOnce(n, len(s.codes)-n), 15*time.Second, false)
	b.Result("cold redirects from 64 connections", fmt.Sprintf("%.0f /s", round.Rate()))
	return err
}

// bigBlast makes one more campaign and clicks each of its links, with real ingest.
func (b *Suite) bigBlast(ctx context.Context, s *bigRun) error {
	const rate = 10_000
	links := b.size(1_000_000)
	codes, err := s.fill(ctx, links, func(i int) string { return personalRow(s.links+i, "blast") })
	if err != nil {
		return err
	}
	fresh := load.Links(func(i int) (string, string) { return codes[i], personalURL(s.links+i, "blast") })
	plan := fresh.Shuffled(links).EachOnce(0, links)
	plan.Rate = rate
	round, err := serverOf(s.Edges[0]).drive(ctx, plan, 10*time.Minute, false)
	if err != nil {
		return err
	}
	ended := time.Now()
	err = s.untilCounted(ctx, 200*time.Millisecond, "/v1/stats?campaign=blast", int64(links))
	b.Result(fmt.Sprintf("a blast over %d fresh links at %d/s", links, rate), fmt.Sprintf(
		"%.0f /s, p50 %.1f ms, p99 %.1f ms; all counted %.1f s after the last",
		round.Rate(), round.Middle(), round.Tail(), time.Since(ended).Seconds()))
	return err
}

func (b *Suite) bigBackup(ctx context.Context, s *bigRun) error {
	path, began := filepath.Join(s.Dir, "backup"), time.Now()
	if said, err := s.Command(ctx, "backup", path, "--database-url", s.DatabaseURL).CombinedOutput(); err != nil {
		return fmt.Errorf("pipit backup: %w: %s", err, said)
	}
	file, err := os.Stat(path)
	if err == nil {
		b.Result("`pipit backup`", fmt.Sprintf("%.0f s, %.2f GB", time.Since(began).Seconds(), float64(file.Size())/1e9))
	}
	return err
}

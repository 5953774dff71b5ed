package storetest

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pipit/control/chtest"
	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/chstore"
	"pipit/control/internal/analytics/pgstore"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// answers is all that a store says to a question, but for its single clicks.
type answers struct {
	stats            *analytics.Stats
	top              []analytics.TopLink
	statsErr, topErr error
}

func (f *fixture) ask(q analytics.Query) (a answers) {
	a.stats, a.statsErr = f.Stats(f.t.Context(), q)
	a.top, a.topErr = f.Top(f.t.Context(), q, 5)
	return a
}

func TestAnInterruptedMoveEndsWithTheSameStats(t *testing.T) {
	t.Parallel()
	engine := chtest.Start(t)
	w := &world{fixture: newFixture(t), rand: rand.New(rand.NewPCG(7, 1))}
	w.makeLinks(24)
	// A third workspace has what the model has not: a dense sketch, a large sparse one, and misses.
	w.exec(`INSERT INTO workspaces (name) VALUES ('third'); INSERT INTO domains (name, workspace_id) VALUES ('c.example', 3)`)
	viral, start := w.link(3, 3, "viral"), w.clock
	w.crowd(viral, start.Add(-day), 0, 25_000)
	w.crowd(viral, start, 20_000, 29_000)
	misses := w.batch()
	misses.Misses = []wire.Misses{{Domain: 3, Count: 7}}
	must(t, w.Ingest(t.Context(), []wire.Batch{misses}))
	for range 60 {
		w.step()
	}
	third := analytics.Scope{Workspace: 3}
	queries := []analytics.Query{{Scope: third}, {Scope: third, From: start}, {Scope: third, To: start}, {Scope: analytics.Scope{Workspace: 3, Link: &viral}}}
	for range 25 {
		queries = append(queries, w.someQuery())
	}
	var before []answers
	for _, q := range queries {
		before = append(before, w.ask(q))
	}
	if !start.Before(w.horizon) || w.number(`SELECT count(*) FROM link_days WHERE loose_packs > 0`) == 0 ||
		w.number(`SELECT count(*) FROM click_rollups`) <= chstore.RowsPerMove {
		t.Fatal("the history lacks expired clicks, loose packs, or rollups for two transactions")
	}

	unaware := w.instance()
	var lost atomic.Int64
	direct := engine.NewURL(t)
	w.useClickHouse(losingAnswers(t, direct, &lost))
	if notes := w.stats(queries[0]).Notes; len(notes) != 1 || !strings.Contains(notes[0], "move-clicks") {
		t.Errorf("before the move, got the notes %q", notes)
	}
	// A run ends at each insert, and after each transaction.
	for runs := 0; ; runs++ {
		ctx, stop := context.WithCancel(t.Context())
		err := w.clickHouseStore(w.clickHouseURL).MoveHistory(ctx, func(string, int64) { stop() })
		if stop(); err == nil {
			break
		}
		if runs > 200 || !errors.Is(err, context.Canceled) && !problem.Is(err, problem.KindUnavailable) {
			t.Fatalf("run %d: %v", runs, err)
		}
	}
	w.useClickHouse(direct)
	must(t, w.clickHouseStore(direct).MoveHistory(t.Context(), func(table string, _ int64) { t.Errorf("%s was moved again", table) }))
	if lost.Load() < chstore.Tables {
		t.Errorf("only %d answers were lost", lost.Load())
	}

	for i, q := range queries {
		if after := w.ask(q); !reflect.DeepEqual(after, before[i]) {
			t.Errorf("%+v:\n got %+v, %+v\nwant %+v, %+v", q, after, after.stats, before[i], before[i].stats)
		}
		if q.Workspace != 3 {
			w.checkClicks(q)
		}
	}
	w.checkLinks()

	// Those who come back are not counted again, and neither is a batch from before the move.
	w.crowd(viral, w.clock, 0, 29_000)
	must(t, w.Ingest(t.Context(), []wire.Batch{misses}))
	if got, was := w.stats(queries[0]), before[0].stats; got.Visitors != was.Visitors || got.Clicks != was.Clicks+29_000 || got.Misses != 7 {
		t.Errorf("got %d visitors, %d clicks and %d misses, after %d and %d", got.Visitors, got.Clicks, got.Misses, was.Visitors, was.Clicks)
	}
	_, statsErr := unaware.Stats(t.Context(), ofWorkspace())
	if err := unaware.Ingest(t.Context(), []wire.Batch{w.batch(visit(viral, w.clock))}); !errors.Is(err, analytics.ErrMoved) || !errors.Is(statsErr, analytics.ErrMoved) {
		t.Errorf("an instance without ClickHouse got %v and %v", err, statsErr)
	}
	// Its links' counts are unknown, not zero.
	keys := []linkkey.Key{viral}
	_, lastErr := unaware.LastClicked(t.Context(), keys)
	must(t, unaware.Briefly(t.Context(), func(ctx context.Context) error {
		totals, err := unaware.Totals(ctx, keys)
		if totals != nil || !errors.Is(err, analytics.ErrMoved) || !errors.Is(lastErr, analytics.ErrMoved) {
			t.Errorf("an instance without ClickHouse got the totals %v, with %v and %v", totals, err, lastErr)
		}
		return err
	}))
}

func TestAMoveChangesNothingUntilClickHouseAnswers(t *testing.T) {
	t.Parallel()
	f, engine := newFixture(t), chtest.StartPrivate(t)
	key := f.link(1, 1, "x")
	f.ingest(visit(key, f.clock.Add(-time.Hour)))
	engine.Kill()
	mover := f.clickHouseStore(engine.NewURL(t))
	if err := mover.MoveHistory(t.Context(), func(string, int64) {}); !problem.Is(err, problem.KindUnavailable) {
		t.Errorf("got %v", err)
	}
	f.ingest(visit(key, f.clock))
	totals, err := f.Totals(t.Context(), []linkkey.Key{key})
	if err != nil || !slices.Equal(totals, []analytics.Total{{Clicks: 2}}) {
		t.Errorf("got %v, %v", totals, err)
	}
}

func TestClicksThatAreNotMovedYetStillExpire(t *testing.T) {
	t.Parallel()
	f, engine := newFixture(t), chtest.Start(t)
	key := f.link(1, 1, "x")
	f.exec(`UPDATE links SET external_id = 'someone'`)
	const visits = pgstore.EarlyVisits + 1
	f.ingest(slices.Repeat([]wire.Click{visit(key, f.clock)}, visits)...)
	f.useClickHouse(engine.NewURL(t))
	f.pass(retention + day)
	for _, table := range []string{"early_clicks", "click_packs"} {
		if n := f.number(`SELECT count(external_id) FROM ` + table); n != 0 {
			t.Errorf("%s has %d external IDs past the retention", table, n)
		}
	}
	must(t, f.clickHouseStore(f.clickHouseURL).MoveHistory(t.Context(), func(string, int64) {}))
	if got := f.stats(ofLink(key)).Clicks; got != visits {
		t.Errorf("got %d clicks after the move", got)
	}
}

package suite

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"pipit/bench/load"
	"pipit/bench/measure"
	"pipit/bench/stack"
	"pipit/shared/linkkey"
	"pipit/shared/snapshot"
	"pipit/shared/wire"
)

// filter gives an edge a filter of a billion codes, by way of control's stored snapshot.
func (b *Suite) filter(ctx context.Context) error {
	total := b.size(1_000_000_000)
	b.Section(fmt.Sprintf("A filter of %d codes: those of 100,000 real links, and random hashes for the rest", total))
	// Bans are off, since they would end the count of false positives.
	return b.withSink(ctx, stack.Options{EdgeArgs: []string{"--scan-limit", "0"}}, func(s *installation) error {
		codes, err := s.fill(ctx, b.size(100_000), plainRow)
		if err != nil {
			return err
		}
		release, err := s.isolate(ctx) // the small edge, which then keeps the filter that it has
		if release(); err != nil {
			return err
		}
		if err := cmp.Or(measure.Pin(s.Edges[0].PID(), load.ServerCore), b.swap(ctx, s, codes, total)); err != nil {
			return err
		}
		began := time.Now()
		large, err := s.AddEdge(ctx)
		if err != nil {
			return err
		}
		if err := b.readyWithFilter(ctx, large, "ready, with the filter from control", began, total); err != nil {
			return err
		}
		peak := measure.PeakMiB(large.PID())
		large.Stop()
		large.Wrapper, began = load.OnCore(load.ServerCore), time.Now()
		if err := cmp.Or(large.Start(ctx), b.readyWithFilter(ctx, large, "ready again, from its own disk, on one core", began, total)); err != nil {
			return err
		}
		hot, length := linksOf(codes).Hot(len(codes)), b.length(3*time.Second)
		few, many := serverOf(s.Edges[0]).facing(ctx, "a small edge", hot, length), serverOf(large).facing(ctx, "the large edge", hot, length)
		if err := cmp.Or(s.rest(ctx), b.race(few, many)); err != nil {
			return err
		}
		b.rates(few, many)
		b.atLeast("hot rate, large against small", many.against(few, load.Round.Rate), 0.9)
		err = b.falsePositives(ctx, large)
		peak = max(peak, measure.PeakMiB(large.PID()))
		b.Target("the large edge's peak memory", fmt.Sprintf("%.0f MiB", peak), "under 2048 MiB", peak < 2048)
		return err
	})
}

// swap has an edge change a filter that is full for the one that control would build next, which stays stored.
func (b *Suite) swap(ctx context.Context, s *installation, codes []string, total int) error {
	if err := s.storeFilter(ctx, codes, total, int64(float64(total)/snapshot.RebuildAt)); err != nil {
		return err
	}
	edge, err := s.AddEdge(ctx)
	if err != nil {
		return err
	}
	defer edge.Stop()
	capacity, before := snapshot.CapacityFor(int64(total)), measure.ResidentMiB(edge.PID())
	if err := s.storeFilter(ctx, codes, total, capacity); err != nil {
		return err
	}
	began := time.Now()
	err = until(ctx, 100*time.Millisecond, func() (bool, error) {
		metrics, err := edge.Metrics(ctx)
		return metrics["pipit_edge_filter_fill"] == float64(total)/float64(capacity), err
	})
	peak, next := measure.PeakMiB(edge.PID()), float64(snapshot.NewFilter(capacity).Bytes())/(1<<20)
	b.Target("an edge's peak memory in a swap", fmt.Sprintf("%.0f MiB, from %.0f, for a filter of %.0f; swapped in %.1f s",
		peak, before, next, time.Since(began).Seconds()), "the new filter and 256 MiB", peak < next+256)
	return err
}

func (b *Suite) readyWithFilter(ctx context.Context, edge *stack.Edge, what string, began time.Time, codes int) error {
	took := time.Since(began)
	metrics, err := edge.Metrics(ctx)
	if want := float64(codes) / float64(snapshot.CapacityFor(int64(codes))); err == nil && metrics["pipit_edge_filter_fill"] != want {
		return fmt.Errorf("the edge's filter is %g full, not %g", metrics["pipit_edge_filter_fill"], want)
	}
	b.Target(what, fmt.Sprintf("%.1f s", took.Seconds()), "under 30 s", took < 30*time.Second)
	return err
}

func (b *Suite) falsePositives(ctx context.Context, edge *stack.Edge) error {
	guesses := b.size(200_000)
	if _, err := serverOf(edge).drive(ctx, load.Guesses(guesses), time.Minute, false); err != nil {
		return err
	}
	metrics, err := edge.Metrics(ctx)
	passed := metrics.Sum("pipit_edge_lookups_total", `tier="control"`, `"absent"`)
	b.Figure("false positives", "%.3f%% of %d unknown codes, at %.0f%% full", 100*passed/float64(guesses), guesses, 100*metrics["pipit_edge_filter_fill"])
	return err
}

// storeFilter writes a snapshot as control would have, had it that many links.
func (s *installation) storeFilter(ctx context.Context, codes []string, total int, capacity int64) error {
	filter := snapshot.NewFilter(capacity)
	for _, code := range codes {
		filter.Add(linkkey.Key{Domain: 1, Code: code}.Hash())
	}
	// A hash's top byte is its shard. One shard at a time stays in the CPU's cache.
	var fillers sync.WaitGroup
	for worker, workers := 0, runtime.NumCPU(); worker < workers; worker++ {
		fillers.Go(func() {
			for shard := worker; shard < 256; shard += workers {
				random := rand.NewPCG(uint64(shard), 3)
				for range (total - len(codes) + shard) / 256 {
					filter.Add(uint64(shard)<<56 | random.Uint64()>>8)
				}
			}
		})
	}
	fillers.Wait()
	var at wire.Cursor
	if err := s.db.QueryRow(ctx, `SELECT epoch, position, hash, issued FROM feed_head`).Scan(&at.Epoch, &at.Position, &at.Hash, &at.Issued); err != nil {
		return err
	}
	parts := &partWriter{ctx: ctx, to: s, id: capacity}
	out := bufio.NewWriterSize(parts, 1<<20)
	if err := cmp.Or(snapshot.New(at, filter).Encode(out), out.Flush()); err != nil {
		return err
	}
	return s.exec(ctx, "CHECKPOINT", fmt.Sprintf(`INSERT INTO snapshots (id, epoch, position, codes, capacity, parts)
		VALUES (%d, %d, %d, %d, %[1]d, %[5]d)`, capacity, at.Epoch, at.Position, total, parts.count))
}

type partWriter struct {
	ctx   context.Context
	to    *installation
	id    int64
	count int
}

func (w *partWriter) Write(part []byte) (int, error) {
	_, err := w.to.db.Exec(w.ctx, `INSERT INTO snapshot_parts (snapshot_id, part, data) VALUES ($1, $2, $3)`,
		w.id, w.count, part)
	w.count++
	return len(part), err
}

package follow

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"pipit/edge/internal/ledger"
	"pipit/shared/atomicfile"
	"pipit/shared/snapshot"
	"pipit/shared/wire"
)

// keepEvery is well within the feed's default retention, so that the feed goes on from what a killed edge has left.
const keepEvery = 15 * time.Minute

// kept is the edge's own snapshot on disk, which spares it a download after a restart.
type kept struct {
	path   string
	tried  bool // to load it
	at     time.Time
	cursor wire.Cursor
	filter int64 // its capacity
}

// loadKept reports whether the snapshot on disk could be brought up to date. It tries once.
func (f *Follower) loadKept(ctx context.Context, current *ledger.Ledger) bool {
	if f.kept.tried {
		return false
	}
	f.kept.tried = true
	file, err := os.Open(f.kept.path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	began := time.Now()
	s, err := snapshot.Decode(file)
	if err == nil {
		f.kept.at, f.kept.cursor, f.kept.filter = began, s.Cursor, s.Filter.Capacity()
		err = f.install(ctx, current, s, "disk", began)
	}
	if err != nil {
		f.kept = kept{path: f.kept.path, tried: true}
		slog.Info("cannot go on from the snapshot on disk; fetching one", "reason", err)
	}
	return err == nil
}

// Keep saves the edge's snapshot if it has a new filter, or if the feed has moved and either
// the last save is old or the edge is stopping. It must not run beside Refresh.
func (f *Follower) Keep(stopping bool) error {
	f.mu.Lock()
	cursor, current := f.cursor, f.Ledger()
	filter := current.Filter()
	moved := cursor != f.kept.cursor && (stopping || time.Since(f.kept.at) > keepEvery)
	if filter == nil || !moved && filter.Capacity() == f.kept.filter && cursor.Epoch == f.kept.cursor.Epoch {
		f.mu.Unlock()
		return nil
	}
	s := current.Snapshot(cursor)
	f.mu.Unlock()
	// Noted first, so that a full disk is not tried every second.
	f.kept.at, f.kept.cursor, f.kept.filter = time.Now(), cursor, filter.Capacity()
	return atomicfile.Replace(f.kept.path, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 256<<10)
		return errors.Join(s.Encode(out), out.Flush())
	})
}

package feed

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/snapshot"
	"pipit/shared/wire"
)

const partSize = 1 << 20

// ErrNoSnapshot means that no stored snapshot fits the request yet.
var ErrNoSnapshot = errors.New("no such snapshot")

// Snapshots makes, stores and serves snapshots, and cuts the log behind them.
type Snapshots struct {
	DB *postgres.DB
	// MinCapacity is the size of the first filter, in codes.
	MinCapacity int64
	// Retention is how long events are kept for edges that are away.
	Retention time.Duration

	checking sync.Mutex
}

// Stored describes a snapshot in the database.
type Stored struct {
	ID, Epoch, Position, Codes, Capacity int64
	Parts                                int
	Age                                  time.Duration
}

// Newest finds the latest snapshot of an epoch whose filter is for more than above codes.
func (s *Snapshots) Newest(ctx context.Context, epoch, above int64) (Stored, error) {
	return postgres.Row[Stored](ctx, s.DB, ErrNoSnapshot, `
		SELECT id, epoch, position, codes, capacity, parts, now() - created_at FROM snapshots
		WHERE epoch = $1 AND capacity > $2 ORDER BY position DESC, created_at DESC LIMIT 1`, epoch, above)
}

// Open returns the snapshot's bytes. Each part is a query of its own, so a slow
// reader holds no transaction.
func (s *Snapshots) Open(ctx context.Context, stored Stored) io.Reader {
	var (
		part int
		data []byte
	)
	return readerFunc(func(p []byte) (int, error) {
		if len(data) == 0 {
			if part == stored.Parts {
				return 0, io.EOF
			}
			if err := s.DB.QueryRow(ctx, `SELECT data FROM snapshot_parts WHERE snapshot_id = $1 AND part = $2`,
				stored.ID, part).Scan(&data); err != nil {
				return 0, err
			}
			part++
		}
		n := copy(p, data)
		data = data[n:]
		return n, nil
	})
}

// Check reads a snapshot that an edge could not. A damaged one is deleted, so that
// Refresh replaces it even while the feed is idle, and the answer is ErrNoSnapshot.
// That is also the answer during another check, since each holds a whole filter.
func (s *Snapshots) Check(ctx context.Context, stored Stored) error {
	if !s.checking.TryLock() {
		return ErrNoSnapshot
	}
	defer s.checking.Unlock()
	_, damage := snapshot.Decode(s.Open(ctx, stored))
	if !errors.Is(damage, wire.ErrDamaged) && !errors.Is(damage, pgx.ErrNoRows) {
		return damage
	}
	slog.Error("a stored snapshot is damaged; replacing it", "position", stored.Position, "error", damage)
	if _, err := s.DB.Exec(ctx, `WITH parts AS (DELETE FROM snapshot_parts WHERE snapshot_id = $1)
		DELETE FROM snapshots WHERE id = $1`, stored.ID); err != nil {
		return err
	}
	return ErrNoSnapshot
}

// Refresh stores a new snapshot if the newest is missing, nearly full or far behind.
func (s *Snapshots) Refresh(ctx context.Context) error {
	var epoch, position, codes int64
	err := s.DB.QueryRow(ctx, `SELECT epoch, position, codes FROM feed_head WHERE one`).Scan(&epoch, &position, &codes)
	if err != nil {
		return err
	}
	last, err := s.Newest(ctx, epoch, 0)
	if err != nil && !errors.Is(err, ErrNoSnapshot) {
		return err
	}
	var next *snapshot.Snapshot
	nearlyFull := float64(codes) >= snapshot.RebuildAt*float64(last.Capacity)
	if err == nil {
		if !nearlyFull && !s.due(last, position, codes) {
			return nil
		}
		next, err = s.advance(ctx, last)
		if postgres.IsOutage(err) {
			return err
		} else if err != nil {
			slog.Warn("cannot continue the last snapshot; building one from the links", "error", err)
		}
	}
	if next == nil {
		head, err := Head(ctx, s.DB)
		if err != nil {
			return err
		}
		next = snapshot.New(head, nil)
	}
	if nearlyFull || next.Filter == nil {
		next.Filter = nil // let the old one go first
		next.Filter, err = s.scan(ctx, max(s.MinCapacity, snapshot.CapacityFor(codes)))
		if err != nil {
			return err
		}
	}
	return s.store(ctx, next, codes)
}

// due weighs what a starting edge would have to replay against the cost of
// writing a snapshot, which grows with its size.
func (s *Snapshots) due(last Stored, position, codes int64) bool {
	effort := time.Duration(last.Parts) * time.Second
	farBehind := position-last.Position > 20_000 || codes-last.Codes > 500_000
	return position > last.Position &&
		(farBehind && last.Age > 30*time.Second+effort || last.Age > min(s.Retention, 10*time.Minute+10*effort))
}

func (s *Snapshots) advance(ctx context.Context, last Stored) (*snapshot.Snapshot, error) {
	next, err := snapshot.Decode(s.Open(ctx, last))
	if err != nil {
		//nolint:errorlint // a missing part is damage, not an outage
		return nil, fmt.Errorf("%w: %v", wire.ErrDamaged, err)
	}
	if _, err := Replay(ctx, s.DB, next.Cursor, next.Apply); err != nil {
		return nil, err
	}
	return next, nil
}

// scan fills a filter from the links, in short queries. It sees every code that
// was created before it began; later ones reach the filter through the feed.
func (s *Snapshots) scan(ctx context.Context, capacity int64) (*snapshot.Filter, error) {
	if err := s.DB.WaitForCommits(ctx); err != nil {
		return nil, err
	}
	filter := snapshot.NewFilter(capacity)
	return filter, linkdb.EachKey(ctx, s.DB, func(key linkkey.Key) { filter.Add(key.Hash()) })
}

func (s *Snapshots) store(ctx context.Context, next *snapshot.Snapshot, codes int64) error {
	id, parts := rand.Int64(), 0
	out := bufio.NewWriterSize(writerFunc(func(p []byte) (int, error) {
		_, err := s.DB.Exec(ctx, `INSERT INTO snapshot_parts (snapshot_id, part, data) VALUES ($1, $2, $3)`,
			id, parts, p)
		parts++
		return len(p), err
	}), partSize)
	if err := errors.Join(next.Encode(out), out.Flush()); err != nil {
		return err
	}
	_, err := s.DB.Exec(ctx, `INSERT INTO snapshots (id, epoch, position, codes, capacity, parts)
		VALUES ($1, $2, $3, $4, $5, $6)`,
		id, next.Cursor.Epoch, next.Cursor.Position, codes, next.Filter.Capacity(), parts)
	return err
}

// Prune keeps the two newest snapshots, since an edge may still be reading the
// older, and the events that are younger than the retention or than either of them.
func (s *Snapshots) Prune(ctx context.Context) error {
	if _, err := s.DB.Exec(ctx, `
		WITH old AS (DELETE FROM snapshots WHERE id NOT IN (SELECT id FROM snapshots ORDER BY created_at DESC LIMIT 2)
			RETURNING id)
		DELETE FROM snapshot_parts WHERE snapshot_id IN (SELECT id FROM old)
			OR created_at < now() - interval '1 day' AND snapshot_id NOT IN (SELECT id FROM snapshots)`); err != nil {
		return err
	}
	return s.DB.Repeat(ctx, `
		DELETE FROM feed_events WHERE position <= (
			SELECT max(position) FROM (SELECT position, at FROM feed_events ORDER BY position LIMIT 5000) oldest
			WHERE at < now() - $1::interval AND position <= (SELECT min(position) FROM snapshots))`, s.Retention)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

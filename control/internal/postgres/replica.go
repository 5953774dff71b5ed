package postgres

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"pipit/shared/pace"
)

const (
	watchEvery = 250 * time.Millisecond
	// catchUpTimeout is how long a list waits for the replica before it goes to the primary.
	catchUpTimeout = 50 * time.Millisecond
)

// Replica is a standby of the primary. All of its methods take a nil Replica for none.
type Replica struct {
	*DB
	// Lookups and Queries count the batches of misses, and the lists and stats, that it was given.
	Lookups, Queries atomic.Uint64

	primary *DB
	// up means that it answers; keepsUp, that it was less than a watch behind.
	up, keepsUp atomic.Bool
}

// OpenReplica gives the database a standby to read from. Run its Watch.
func (db *DB) OpenReplica(ctx context.Context, url string) error {
	standby, err := open(ctx, url, db.Config().MaxConns, false)
	if err == nil {
		db.Replica = &Replica{DB: standby, primary: db}
	}
	return err
}

// Up reports whether the replica answers. It may be far behind.
func (r *Replica) Up() bool { return r != nil && r.up.Load() }

// KeepsUp reports whether the replica was at most a moment behind when it was last asked.
func (r *Replica) KeepsUp() bool { return r != nil && r.keepsUp.Load() }

// Reader returns the replica if it has all that was committed before the call, and else the primary.
func (db *DB) Reader(ctx context.Context) *DB {
	r := db.Replica
	if !r.KeepsUp() {
		return db
	}
	wanted, err := db.mark(ctx)
	for began := time.Now(); err == nil && time.Since(began) < catchUpTimeout; {
		var reached bool
		reached, err = r.reached(ctx, wanted)
		if reached {
			r.Queries.Add(1)
			return r.DB
		}
		pace.Wait(ctx, 2*time.Millisecond)
	}
	return db
}

// mark is a position in the primary's history. The epoch tells two histories apart.
type mark struct {
	lsn   string
	epoch int64
}

func (db *DB) mark(ctx context.Context) (m mark, err error) {
	err = db.QueryRow(ctx, `SELECT pg_current_wal_flush_lsn()::text, epoch FROM feed_head WHERE one`).
		Scan(&m.lsn, &m.epoch)
	return m, err
}

var errNoStandby = errors.New("it is no standby, or one of Citus")

func (r *Replica) reached(ctx context.Context, m mark) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var standby, reached bool
	err := r.QueryRow(ctx, `
		SELECT pg_is_in_recovery(), (pg_last_wal_replay_lsn() >= nullif($1, '')::pg_lsn AND epoch = $2) IS TRUE
		FROM feed_head WHERE one`, m.lsn, m.epoch).Scan(&standby, &reached)
	if err == nil && (!standby || r.sharded.Load()) {
		return false, errNoStandby
	}
	return reached, err
}

// Watch keeps Up and KeepsUp true to the facts until ctx ends.
func (r *Replica) Watch(ctx context.Context) {
	if r == nil {
		return
	}
	defer r.Close()
	ctx = As(ctx, Edges)
	trouble := pace.Trouble{What: "reading --replica-url"}
	for ctx.Err() == nil {
		asking, cancel := context.WithTimeout(ctx, time.Second)
		wanted, markErr := r.primary.mark(asking) // with the primary away, the replica still answers look-ups
		cancel()
		reached, err := r.reached(ctx, wanted)
		if hidesWAL(markErr) || hidesWAL(err) {
			r.watchWithoutWAL(ctx, errors.Join(markErr, err))
			return
		}
		r.up.Store(err == nil)
		if pace.Wait(ctx, watchEvery) && err == nil && !reached {
			reached, err = r.reached(ctx, wanted)
		}
		r.keepsUp.Store(reached)
		if ctx.Err() == nil {
			trouble.Note(err)
		}
	}
}

// hidesWAL reports the refusal of a WAL function: as not supported, unknown, forbidden, or needing another wal_level.
func hidesWAL(err error) bool {
	return slices.Contains([]string{"0A000", "42883", "42501", "55000"}, Code(err))
}

// watchWithoutWAL is for Aurora and its like. Nothing then proves that the replica has all of the primary's commits,
// so it takes only look-ups, whose answers carry their own place in the feed.
func (r *Replica) watchWithoutWAL(ctx context.Context, cause error) {
	slog.Warn("the database does not tell its WAL position, so --replica-url takes misses, but no lists or stats",
		"error", cause)
	r.keepsUp.Store(false)
	pace.Every(ctx, watchEvery, "reading --replica-url", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		standby, err := Value[bool](ctx, r, `SELECT pg_is_in_recovery() FROM feed_head WHERE one`)
		if err == nil && (!standby || r.sharded.Load()) {
			err = errNoStandby
		}
		r.up.Store(err == nil)
		return err
	})
}

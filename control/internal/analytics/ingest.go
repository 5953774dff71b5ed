package analytics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/shared/wire"
)

// maxGroupClicks keeps a transaction to seconds, however long the backlog. A batch is never split.
const maxGroupClicks = 100_000

// Ingest applies each batch that has not been applied yet. After an error it is
// safe to call again with the same batches.
//
// An error that wraps wire.ErrDamaged means that some batches can never be
// applied, and that all the others have been.
func (s *Store) Ingest(ctx context.Context, batches []wire.Batch) error {
	var damage error
	var groups [][]*wire.Batch
	room := 0
	for i := range batches {
		batch := &batches[i]
		clicks, err := inspect(batch)
		if err != nil {
			s.metrics.damaged.Inc()
			damage = errors.Join(damage, fmt.Errorf("batch %d of stream %d: %w", batch.ID.Seq, batch.ID.Stream, err))
			continue
		}
		if len(groups) == 0 || clicks > room {
			groups, room = append(groups, nil), maxGroupClicks
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], batch)
		room -= clicks
	}
	// No more is taken on while earlier batches cannot be passed on, so an outage fills the edges' spools and not Postgres.
	if err := s.backend.flush(ctx); err != nil {
		return err
	}
	for _, group := range groups {
		if err := s.ingestGroup(ctx, group); err != nil {
			return err
		}
	}
	return damage
}

func inspect(batch *wire.Batch) (clicks int, err error) {
	if batch.ID.Seq < 0 || batch.ID.Seq == math.MaxInt64 {
		return 0, fmt.Errorf("%w: number out of range", wire.ErrDamaged)
	}
	err = batch.Each(func(*wire.Click) { clicks++ })
	return clicks, err
}

func (s *Store) ingestGroup(ctx context.Context, batches []*wire.Batch) error {
	began, now := time.Now(), s.now().UnixMilli()
	var in *intake
	apply := func(tx pgx.Tx) error {
		fresh, err := claim(ctx, tx, batches)
		if err != nil {
			return err
		}
		d := newDescriber(s.geo, s.agents)
		if in, err = gather(fresh, d, now); err != nil || len(fresh) == 0 {
			return err
		}
		if err := s.backend.write(ctx, tx, in); err != nil {
			return err
		}
		if err := writeGone(ctx, tx, fresh, now); err != nil {
			return err
		}
		return s.announce(ctx, tx, fresh, in, d, now)
	}
	err := s.db.Tx(ctx, apply)
	if mayLackPartition(err) && in != nil {
		if err = s.makePartitions(ctx, in.packDays()); err == nil {
			err = s.db.Tx(ctx, apply)
		}
	}
	if err != nil {
		return err
	}
	err = s.backend.flush(ctx) // the batches are applied even if this fails

	s.metrics.seconds.Observe(time.Since(began).Seconds())
	s.metrics.applied.Add(float64(in.batches))
	s.metrics.repeated.Add(float64(len(batches) - in.batches))
	s.metrics.people.Add(float64(in.stored.Clicks))
	s.metrics.bots.Add(float64(in.stored.Bots))
	s.metrics.orphans.Add(float64(in.received - in.stored.Clicks - in.stored.Bots))
	s.metrics.redated.Add(float64(in.redated))
	if len(in.archived) > 0 && s.OnArchived != nil {
		s.OnArchived(ctx, in.archived)
	}
	return err
}

func (inPostgres) write(ctx context.Context, tx pgx.Tx, in *intake) error {
	if _, err := tx.Exec(ctx, planAfresh); err != nil {
		return err
	}
	if err := in.findLinks(ctx, tx); err != nil {
		return err
	}
	lane, err := takeLane(ctx, tx)
	if err != nil {
		return err
	}
	// Read under the lane's lock, which is how Maintain knows that it has been seen.
	horizon, err := readHorizon(ctx, tx)
	if err != nil {
		return err
	}
	in.cutRuns(lane, horizon)
	due, err := countRuns(ctx, tx, in.runs)
	if err != nil {
		return err
	}
	if err := in.writePacks(ctx, tx); err != nil {
		return err
	}
	if err := in.rollUp(ctx, tx, lane); err != nil {
		return err
	}
	if err := fold(ctx, tx, lane, due); err != nil {
		return err
	}
	return in.writeMisses(ctx, tx, lane)
}

package pgstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// LinksPerSweep bounds how long expiry holds a lane.
const LinksPerSweep = 500

// Maintain makes the partitions of the next days, and drops expired single clicks once their counts are safe.
func (s *Store) Maintain(ctx context.Context, now int64, retention time.Duration) error {
	today := period.DayOf(now)
	if err := s.makePartitions(ctx, []int32{today, today + 1, today + 2}); err != nil {
		return err
	}
	horizon, err := analytics.AdvanceHorizon(ctx, s.db, now, retention)
	if err != nil {
		return err
	}
	// Whoever takes a lane after this writes no pack before the horizon.
	if err := analytics.WaitForLanes(ctx, s.db); err != nil {
		return err
	}
	return errors.Join(s.DropBefore(ctx, horizon, func(period.Range) error { return nil }),
		s.blurEarly(ctx, horizon), s.dropFilters(ctx, horizon))
}

// DropBefore folds and drops the packs of each day before a moment, oldest first. It calls folded between the two.
func (s *Store) DropBefore(ctx context.Context, at int64, folded func(day period.Range) error) error {
	expired, err := s.partitionsBefore(ctx, at)
	if err != nil {
		return err
	}
	for _, day := range expired {
		if err := s.foldDay(ctx, day); err != nil {
			return fmt.Errorf("fold %s: %w", partitionName(day), err)
		}
		if err := folded(period.Days(day, day)); err != nil {
			return err
		}
		if err := s.dropPartition(ctx, day); err != nil {
			return fmt.Errorf("drop %s: %w", partitionName(day), err)
		}
	}
	return nil
}

// foldDay folds every loose pack of a day that gets no new ones.
func (s *Store) foldDay(ctx context.Context, day int32) error {
	whole := period.Days(day, day)
	for after := (linkkey.Key{}); ; {
		links, err := postgres.Rows[linkkey.Key](ctx, s.db, `
			SELECT DISTINCT domain_id, code FROM click_packs
			WHERE first_at >= $1 AND first_at < $2 AND (code, domain_id) > ($3, $4) ORDER BY code, domain_id LIMIT $5`,
			pgx.QueryExecModeCacheDescribe, whole.From, whole.To, after.Code, after.Domain, LinksPerSweep)
		if err != nil || len(links) == 0 {
			return err
		}
		after = links[len(links)-1]
		rows, _ := s.db.Query(ctx, `SELECT code, domain_id, slot FROM link_days
			WHERE code = ANY ($1) AND day = $2 AND loose_packs > 0`, codesOf(links), day)
		byLane := map[int32][]linkDay{}
		row := linkDay{day: day}
		if _, err := pgx.ForEachRow(rows, []any{&row.key.Code, &row.key.Domain, &row.slot}, func() error {
			byLane[row.slot%analytics.Lanes] = append(byLane[row.slot%analytics.Lanes], row)
			return nil
		}); err != nil {
			return err
		}
		for lane, loose := range byLane {
			err := s.db.Tx(ctx, func(tx pgx.Tx) error {
				if _, err := tx.Exec(ctx, analytics.ForceCustomPlan); err != nil {
					return err
				}
				if err := analytics.WaitForLane(ctx, tx, lane); err != nil {
					return err
				}
				return fold(ctx, tx, lane, loose)
			})
			if err != nil {
				return err
			}
		}
	}
}

package pgstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
)

const partitionLayout = "click_packs_20060102"

// Repair makes the partitions that a row may have lacked. Citus passes that error on as an internal one.
func (s *Store) Repair(ctx context.Context, in *analytics.Intake, err error) error {
	if code := postgres.Code(err); code != "23514" && code != "XX000" {
		return err
	}
	return s.makePartitions(ctx, packDays(in))
}

func partitionName(day int32) string { return period.DayStart(day).Format(partitionLayout) }

func (s *Store) makePartitions(ctx context.Context, days []int32) error {
	for _, day := range days {
		err := s.db.Tx(ctx, func(tx pgx.Tx) error {
			// This lock makes instances take turns. Like ATTACH, and unlike CREATE …
			// PARTITION OF, it lets readers and writers go on.
			if _, err := tx.Exec(ctx, `LOCK TABLE ONLY click_packs IN SHARE UPDATE EXCLUSIVE MODE`); err != nil {
				return err
			}
			exists, err := postgres.Value[bool](ctx, tx, `SELECT to_regclass($1) IS NOT NULL`, partitionName(day))
			if exists || err != nil {
				return err
			}
			return execEach(ctx, tx, `CREATE TABLE `+partitionName(day)+` (LIKE click_packs INCLUDING STORAGE)`,
				fmt.Sprintf(`ALTER TABLE click_packs ATTACH PARTITION %s FOR VALUES FROM (%d) TO (%d)`,
					partitionName(day), int64(day)*period.Day, int64(day+1)*period.Day),
				// Not the parent's, since that could not be given to the first release's partitions without a lock.
				fmt.Sprintf(`CREATE INDEX %s_by_id ON %[1]s (click_id_bucket(external_id))
					WHERE external_id IS NOT NULL`, partitionName(day)))
		})
		if err != nil {
			return fmt.Errorf("make %s: %w", partitionName(day), err)
		}
	}
	return nil
}

// partitionsBefore lists, oldest first, the days before a moment that have a partition.
func (s *Store) partitionsBefore(ctx context.Context, at int64) ([]int32, error) {
	names, err := postgres.Column[string](ctx, s.db, `
		SELECT relname::text FROM pg_inherits JOIN pg_class ON oid = inhrelid
		WHERE inhparent = 'click_packs'::regclass ORDER BY relname`)
	var days []int32
	for _, name := range names {
		if start, err := time.Parse(partitionLayout, name); err == nil && start.UnixMilli() < at {
			days = append(days, period.DayOf(start.UnixMilli()))
		}
	}
	return days, err
}

func (s *Store) dropPartition(ctx context.Context, day int32) error {
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		// Ingest queues behind this lock, so it gives way soon to a long reader.
		return execEach(ctx, tx, `SET LOCAL lock_timeout = '1s'`,
			`LOCK TABLE ONLY click_packs IN ACCESS EXCLUSIVE MODE`, `DROP TABLE IF EXISTS `+partitionName(day))
	})
}

// execEach sends statements one by one, since Citus hands a worker the whole text that a change of schema came in.
func execEach(ctx context.Context, tx pgx.Tx, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// packDays lists the days that the intake has packs for.
func packDays(in *analytics.Intake) []int32 {
	var days []int32
	for _, r := range in.Runs {
		if !r.Expired {
			days = append(days, period.DayOf(r.Start()))
		}
	}
	slices.Sort(days)
	return slices.Compact(days)
}

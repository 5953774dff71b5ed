package postgres

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A migration that would lock or read a large table only adds a row to background_migrations. Those run in the
// order of their rows, while control serves, and the code that depends on one asks whether it has finished.

// Backfill does a short piece of a background migration, from the place that the last piece returned.
// That place commits with its work. It returns "" at the end.
type Backfill func(ctx context.Context, tx pgx.Tx, place string) (next string, err error)

// ErrNotYet leaves a background migration, and those after it, for a later turn.
var ErrNotYet = errors.New("the migration has to wait")

type backgroundMigration struct{ Name, Statement string }

func pendingMigrations(ctx context.Context, q Querier) ([]backgroundMigration, error) {
	return Rows[backgroundMigration](ctx, q,
		`SELECT name, statement FROM background_migrations WHERE finished_at IS NULL ORDER BY id`)
}

const finishMigration = `UPDATE background_migrations SET finished_at = now() WHERE name = $1`

// PendingMigrations counts the background migrations that have not finished.
func (db *DB) PendingMigrations(ctx context.Context) (int, error) {
	pending, err := pendingMigrations(ctx, db)
	return len(pending), err
}

// Migrated reports whether a background migration has finished. It costs a query only until then.
func (db *DB) Migrated(ctx context.Context, name string) (bool, error) {
	return db.MigratedIn(ctx, db, name)
}

// MigratedIn is Migrated for a caller that has a transaction.
func (db *DB) MigratedIn(ctx context.Context, q Querier, name string) (bool, error) {
	_, finished, err := db.progress(ctx, q, name)
	return finished, err
}

func (db *DB) progress(ctx context.Context, q Querier, name string) (place string, finished bool, err error) {
	if _, known := db.migrated.Load(name); known {
		return "", true, nil
	}
	err = q.QueryRow(ctx, `SELECT place, finished_at IS NOT NULL FROM background_migrations WHERE name = $1`, name).
		Scan(&place, &finished)
	if finished {
		db.migrated.Store(name, true)
	}
	return place, finished, err
}

// PinBackfill returns how far a backfill has come, and keeps it there until the transaction ends.
func (db *DB) PinBackfill(ctx context.Context, tx pgx.Tx, name string) (place string, finished bool, err error) {
	if _, known := db.migrated.Load(name); !known {
		_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared($1, hashtext($2))`, LockBackfill, name)
		if err != nil {
			return "", false, err
		}
	}
	return db.progress(ctx, tx, name)
}

// MigrateInBackground runs the pending background migrations. It stops at one that only a later version knows.
func (db *DB) MigrateInBackground(ctx context.Context, backfills map[string]Backfill) error {
	pending, err := pendingMigrations(ctx, db)
	if err != nil {
		return err
	}
	for i, m := range pending {
		switch {
		case m.Statement != "":
			err = db.runStatement(ctx, m)
		case backfills[m.Name] != nil:
			err = db.runBackfill(ctx, m.Name, backfills[m.Name])
		default:
			return nil
		}
		if errors.Is(err, ErrNotYet) {
			return nil
		}
		if err != nil {
			return err
		}
		slog.Info("finished a background migration", "migration", m.Name, "left", len(pending)-i-1)
	}
	return nil
}

// runStatement allows for an earlier try that was cut short, or that Postgres still runs for a dead instance.
func (db *DB) runStatement(ctx context.Context, m backgroundMigration) error {
	var running, built bool
	var broken []string
	err := db.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_stat_activity
				WHERE datname = current_database() AND state = 'active' AND query = $2),
			EXISTS (SELECT FROM pg_index WHERE indexrelid::regclass::text = $1 AND indisvalid),
			ARRAY(SELECT name FROM pg_index, LATERAL (SELECT indexrelid::regclass::text AS name) i WHERE NOT indisvalid
				AND (name = $1 OR starts_with(name, split_part($2, 'REINDEX INDEX CONCURRENTLY ', 2) || '_cc')))`,
		m.Name, m.Statement).Scan(&running, &built, &broken)
	if err != nil {
		return err
	}
	if running {
		return ErrNotYet
	}
	for _, index := range broken {
		if _, err := db.Exec(ctx, `DROP INDEX CONCURRENTLY IF EXISTS `+index); err != nil {
			return err
		}
	}
	if !built {
		// A table that is gone, such as an expired partition, needs nothing.
		if _, err := db.Exec(ctx, m.Statement); err != nil && Code(err) != "42P01" {
			return err
		}
	}
	_, err = db.Exec(ctx, finishMigration, m.Name)
	return err
}

func (db *DB) runBackfill(ctx context.Context, name string, step Backfill) (err error) {
	for finished := false; err == nil && !finished; {
		err = db.Tx(ctx, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, hashtext($2))`, LockBackfill, name)
			if err != nil {
				return err
			}
			place, done, err := db.progress(ctx, tx, name)
			finished = done
			if err != nil || finished {
				return err
			}
			place, err = step(ctx, tx, place)
			if err != nil {
				return err
			}
			_, err = tx.Exec(ctx, `UPDATE background_migrations
				SET place = $2, finished_at = CASE WHEN $2 = '' THEN now() END WHERE name = $1`, name, place)
			return err
		})
	}
	return err
}

// finishIfUnused runs the background migrations at once on a database that no instance has served from yet.
// It has no rows to fill in, and nobody to lock out.
func finishIfUnused(ctx context.Context, tx pgx.Tx) error {
	if used, err := Value[bool](ctx, tx, `SELECT EXISTS (SELECT FROM domains)`); err != nil || used {
		return err
	}
	pending, err := pendingMigrations(ctx, tx)
	if err != nil {
		return err
	}
	for _, m := range pending {
		if m.Statement != "" {
			if _, err := tx.Exec(ctx, strings.Replace(m.Statement, " CONCURRENTLY", "", 1)); err != nil {
				return err
			}
		}
		if _, err := tx.Exec(ctx, finishMigration, m.Name); err != nil {
			return err
		}
	}
	return nil
}

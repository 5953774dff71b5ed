package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"pipit/control/internal/feed"
	"pipit/control/internal/postgres"
	"pipit/shared/atomicfile"
	"pipit/shared/cli"
)

// Save is Write to a file that only its owner can read. An earlier backup there stays until the new one is whole.
func Save(ctx context.Context, db *postgres.DB, secrets *Secrets, path string) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	return atomicfile.Replace(path, func(w io.Writer) error { return Write(ctx, db, secrets, w) })
}

// Write takes a backup, with the secrets unless they are nil. It changes nothing, so it also suits a database that
// an older Pipit is using.
func Write(ctx context.Context, db *postgres.DB, secrets *Secrets, w io.Writer) error {
	major, err := examine(ctx, db)
	if err != nil {
		return err
	}
	if _, err := feed.Head(ctx, db); postgres.Code(err) == undefinedTable {
		return errors.New("the database holds no installation of Pipit")
	}
	if postgres.DialectOf(db).Sharded {
		return errors.New("the database is distributed, and Citus has no snapshot across its nodes: " +
			"archive each node's WAL, and mark a common moment with citus_create_restore_point")
	}
	manifest := Manifest{TakenAt: time.Now().UTC(), Pipit: cli.Version(), Postgres: major, Secrets: secrets}
	return encode(w, manifest, func(w io.Writer) error {
		return runClient(ctx, db, "pg_dump", major, nil, w, "--format=custom", "--compress=3")
	})
}

const undefinedTable = "42P01"

// Restore fills an empty database in one transaction, and starts a new epoch. It leaves the migrations to control,
// so that a backup from before an upgrade is the way back from it.
func (f *File) Restore(ctx context.Context, db *postgres.DB) error {
	major, err := examine(ctx, db)
	if err != nil {
		return err
	}
	if err := checkEmpty(ctx, db); err != nil {
		return err
	}
	err = runClient(ctx, db, "pg_restore", major, f.archive, nil, "--single-transaction", "--no-owner",
		"--no-privileges", "--no-comments", "--no-tablespaces", "--no-publications", "--no-subscriptions")
	if err != nil && f.Postgres > major {
		err = fmt.Errorf("%w; the backup is of Postgres %d, and this is the older %d", err, f.Postgres, major)
	}
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	// An interruption here would leave a database that looks restored and issues lost links' codes again.
	if _, err := feed.StartEpoch(context.WithoutCancel(ctx), db); err != nil {
		return fmt.Errorf("the data is back, but has no new epoch; before it takes any write, "+
			"start control and run `pipit invalidate --new-epoch`: %w", err)
	}
	_, _ = db.Exec(ctx, `ANALYZE`) // autovacuum would do it a little later
	return nil
}

// examine returns the server's major version.
func examine(ctx context.Context, db *postgres.DB) (major int, err error) {
	err = db.QueryRow(ctx, `SELECT current_setting('server_version_num')::integer / 10000`).Scan(&major)
	if err == nil && db.Pooled() {
		// pg_dump and pg_restore empty their session's search_path, and a pooler would hand that session to control.
		err = errors.New("the database is behind a pooler: give the address of Postgres itself")
	}
	return major, err
}

// checkEmpty lets pass what extensions have brought, as on hosted databases.
func checkEmpty(ctx context.Context, db *postgres.DB) error {
	table, err := postgres.Value[*string](ctx, db, `
		SELECT min(c.oid::regclass::text) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|information_schema$)' AND NOT EXISTS (
			SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')`)
	if err == nil && table != nil {
		return fmt.Errorf("the database is not empty: it has the table %s; restore into a new one, "+
			"before control first starts on it", *table)
	}
	return err
}

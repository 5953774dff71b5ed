package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/shared/pace"
)

// sharded lists the tables that grow with links and clicks. All others stay on the coordinator.
var sharded = []struct{ table, column, colocateWith string }{
	{"links", "code", "none"},
	{"link_history", "code", "links"},
	{"link_days", "code", "links"},
	{"early_clicks", "code", "links"},
	{"click_packs", "code", "links"},
	{"gone_visits", "code", "links"},
	{"imported_links", "code", "links"},
	{"click_rollups", "scope", "none"},
	{"conversions", "digest", "none"},
	{"conversion_sums", "scope", "click_rollups"},
	{"link_reuse", "digest", "none"},
	{"idempotency_keys", "digest", "link_reuse"},
	{"former_ids", "digest", "link_reuse"},
	{"link_words", "id", "none"},
	{"link_archive", "id", "link_words"},
}

// Distribute spreads a migrated database over the workers of its Citus cluster, in one
// transaction, and tells of each table. It reports false if that was done before.
func (db *DB) Distribute(ctx context.Context, shards int, tell func(table string)) (done bool, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if DialectOf(tx).Sharded {
			return nil
		}
		if err := checkCluster(ctx, tx); err != nil {
			return err
		}
		// One connection to each worker, and the plans that a copy of whole tables needs.
		_, err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL citus.shard_count = %d;
			SET LOCAL citus.multi_shard_modify_mode = sequential; SET LOCAL enable_seqscan = on`, shards))
		if err != nil {
			return err
		}
		for _, s := range sharded {
			_, err := tx.Exec(ctx, `SELECT create_distributed_table($1::text::regclass, $2, colocate_with => $3)`,
				s.table, s.column, s.colocateWith)
			if err != nil {
				return fmt.Errorf("distribute %s: %w", s.table, err)
			}
			_, err = tx.Exec(ctx, `SELECT truncate_local_data_after_distributing_table($1::text::regclass)`, s.table)
			if err != nil {
				return fmt.Errorf("free the coordinator's copy of %s: %w", s.table, err)
			}
			tell(s.table)
		}
		done = true
		return nil
	})
	if err != nil {
		return false, err
	}
	db.Reset() // new connections learn the new dialect
	return done, db.Ping(ctx)
}

func checkCluster(ctx context.Context, tx pgx.Tx) error {
	citus, err := Value[bool](ctx, tx, `SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')`)
	if err != nil {
		return err
	}
	if !citus {
		return errors.New("the database has no Citus: " +
			"run CREATE EXTENSION citus in it, on the coordinator and on each worker")
	}
	var coordinator bool
	var workers, others int
	err = tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM pg_dist_node WHERE groupid = 0),
			(SELECT count(*) FROM citus_get_active_worker_nodes()),
			(SELECT count(*) FROM pg_stat_activity
				WHERE datname = current_database() AND pid <> pg_backend_pid() AND query LIKE '%FROM feed_head%')`).
		Scan(&coordinator, &workers, &others)
	switch {
	case err != nil:
		return err
	case workers == 0:
		return errors.New("the cluster has no worker: add each with SELECT citus_add_node('host', 5432)")
	case !coordinator:
		return errors.New("the workers cannot reach the coordinator: " +
			"run SELECT citus_set_coordinator_host('host', 5432)")
	case others > 0:
		return errors.New("a control instance is connected: stop them all first; " +
			"the edges go on with what they and Redis have")
	}
	return nil
}

// WaitForCommits returns once every transaction that had committed before the call is visible everywhere.
// Citus commits on the coordinator first, and on the workers a moment later; after a crash, much later.
func (db *DB) WaitForCommits(ctx context.Context) error {
	if !db.sharded.Load() {
		return nil
	}
	waiting, err := db.prepared(ctx)
	for pause := time.Millisecond; err == nil && len(waiting) > 0; pause = min(2*pause, time.Second) {
		if !pace.Wait(ctx, pause) {
			return problem.Unavailable(ctx.Err(), "a Citus worker has not finished a commit; try again")
		}
		if pause > 100*time.Millisecond { // Citus would do this by itself within a minute
			if _, err := db.Exec(ctx, `SELECT recover_prepared_transactions()`); IsOutage(err) {
				return err
			}
		}
		var now []string
		now, err = db.prepared(ctx)
		waiting = slices.DeleteFunc(waiting, func(name string) bool { return !slices.Contains(now, name) })
	}
	return err
}

// prepared names the transactions that are between the two phases of their commit on some worker.
func (db *DB) prepared(ctx context.Context) (names []string, err error) {
	var (
		answered bool
		result   string
	)
	rows, _ := db.Query(ctx, `SELECT success, result FROM run_command_on_workers(
		$$SELECT coalesce(string_agg(gid, ' '), '') FROM pg_prepared_xacts
			WHERE database = current_database() AND gid LIKE 'citus\_0\_%'$$)`)
	_, err = pgx.ForEachRow(rows, []any{&answered, &result}, func() error {
		if !answered {
			return problem.Unavailable(errors.New(result), "a Citus worker is not answering")
		}
		names = append(names, strings.Fields(result)...)
		return nil
	})
	return names, err
}

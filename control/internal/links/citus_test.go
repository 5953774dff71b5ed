package links_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestDistributingKeepsEveryLinkAndALookUpTouchesOneShard(t *testing.T) {
	s := start(t, pgtest.Unsharded(t))
	drafts := make([]links.Draft, 200)
	for i := range drafts {
		drafts[i] = draft("", fmt.Sprint("https://example.com/", i))
	}
	keys := links.Keys(s.create(t, drafts...))
	s.DB.Reset() // as stopping control would
	pgtest.Shard(t, s.DB, 64)

	found, err := s.serving.Lookup(t.Context(), keys, true)
	must(t, err)
	again, reused := links.Made(t, s.Service, drafts...)
	for i := range again {
		if found[i].URL != drafts[i].URL || !reused[i] || again[i].Key != keys[i] {
			t.Fatalf("link %d is %+v, and its URL again gives %+v", i, found[i], again[i])
		}
	}
	codes, domains := linkkey.Columns(keys[:1])
	rows, _ := s.DB.Query(t.Context(), `EXPLAIN SELECT `+links.Columns+links.ByKeys(s.DB), pgx.QueryExecModeSimpleProtocol, codes, domains)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if plan := strings.Join(lines, "\n") + "\n"; err != nil || strings.Count(plan, "Task Count:") != 1 || !strings.Contains(plan, "Task Count: 1\n") {
		t.Errorf("the look-up's plan is %s %v", plan, err)
	}
}

// The coordinator has committed a create and crashed, so a worker still holds the row back.
func TestALinkThatAWorkerHasNotCommittedYetIsNeverMissing(t *testing.T) {
	db, ctx := pgtest.Unsharded(t), t.Context()
	pgtest.Shard(t, db, 2)
	s, keys := start(t, db), []linkkey.Key{{Domain: 1, Code: "late"}}
	if found, err := s.serving.Lookup(ctx, keys, true); err != nil || found[0].State != wire.Missing {
		t.Fatalf("before the create: %+v, %v", found, err)
	}

	var shard, group int64
	config := db.Config().ConnConfig
	must(t, db.QueryRow(ctx, `SELECT shardid, groupid, nodename, nodeport FROM pg_dist_placement JOIN pg_dist_node USING (groupid)
		WHERE shardid = get_shard_id_for_distribution_column('links', 'late')`).Scan(&shard, &group, &config.Host, &config.Port))
	for _, fallback := range config.Fallbacks { // the try without TLS
		fallback.Host, fallback.Port = config.Host, config.Port
	}
	worker, err := pgx.ConnectConfig(ctx, config)
	must(t, err)
	defer func() { _ = worker.Close(ctx) }()
	name := fmt.Sprintf("citus_0_%d_999999999_0", worker.PgConn().PID())
	_, err = worker.Exec(ctx, fmt.Sprintf(`BEGIN; SET LOCAL citus.enable_manual_changes_to_shards = on;
		INSERT INTO links_%d (created_at, domain_id, workspace_id, version, disabled, deleted, code, created_by, url)
		VALUES (now(), 1, 1, 1, false, false, 'late', 'test', 'https://example.com/late'); PREPARE TRANSACTION '%s'`, shard, name))
	must(t, err)
	must(t, db.Tx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO pg_dist_transaction (groupid, gid) VALUES ($1, $2)`, group, name); err != nil {
			return err
		}
		_, err := feed.Append(ctx, tx, &wire.Changes{Links: []wire.Change{{Key: keys[0], Version: 1}}})
		return err
	}))

	for tries := 0; ; tries++ {
		found, err := s.serving.Lookup(ctx, keys, true)
		if err == nil && found[0].URL == "https://example.com/late" {
			return
		} else if err == nil || tries == 50 {
			t.Fatalf("got %+v, %v", found, err)
		}
	}
}

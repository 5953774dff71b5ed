package chstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/erasure/erased"
	"pipit/shared/linkkey"
	"pipit/shared/pace"
)

func amongIDs(ids []string) string {
	if len(ids) == 0 {
		return `0`
	}
	return `external_id IN (` + listOf(ids, clickhouse.Quote) + `)`
}

func amongLinks(keys []linkkey.Key) string {
	if len(keys) == 0 {
		return `0`
	}
	tuple := func(key linkkey.Key) string { return fmt.Sprintf(`(%s, %d)`, clickhouse.Quote(key.Code), key.Domain) }
	return `(code, domain_id) IN (` + listOf(keys, tuple) + `)`
}

// ClickedBy returns up to limit links with single clicks under one of the external IDs, each with such an ID.
func (s *Store) ClickedBy(
	ctx context.Context, workspace int32, ids []string, limit int,
) (map[linkkey.Key]string, error) {
	found := map[linkkey.Key]string{}
	sql := fmt.Sprintf(`SELECT DISTINCT code, domain_id, external_id FROM clicks
		WHERE workspace_id = %d AND %s LIMIT %d`, workspace, amongIDs(ids), limit)
	return found, s.query(ctx, sql, func(row *clickhouse.Row) {
		key := readKey(row)
		found[key] = row.Text()
	})
}

// Anonymise takes the external ID from the people's single clicks, and gives each visitor a random hash for theirs.
// ClickHouse keeps a mutation's text, so that names no external ID.
func (s *Store) Anonymise(ctx context.Context, people *erased.People) error {
	if len(people.AllLinks()) == 0 {
		return nil
	}
	if err := s.drain(ctx); err != nil {
		return err
	}
	if err := s.awaitMutations(ctx); err != nil { // of a try that was cut short
		return err
	}
	theirs, err := s.theirClicks(ctx, people)
	if err != nil {
		return err
	}
	mutation := fmt.Sprintf(`ALTER TABLE clicks UPDATE external_id = '',
		visitor = if(bot, 0, sipHash64(bitShiftRight(visitor, 32), %d)) WHERE workspace_id = %d AND (%s)`,
		rand.Uint64(), people.Workspace, theirs)
	if err := s.query(ctx, mutation, func(*clickhouse.Row) {}); err != nil {
		return err
	}
	return s.awaitMutations(ctx)
}

// theirClicks is a condition for the clicks of the people's own links, and for those under their IDs on others.
func (s *Store) theirClicks(ctx context.Context, people *erased.People) (string, error) {
	condition := amongLinks(people.Links)
	if len(people.Reassigned) == 0 {
		return condition, nil
	}
	var ids []string
	sql := fmt.Sprintf(`SELECT id FROM clicks WHERE workspace_id = %d AND %s AND %s`,
		people.Workspace, amongLinks(people.Reassigned), amongIDs(people.ExternalIDs))
	err := s.query(ctx, sql, func(row *clickhouse.Row) { ids = append(ids, fmt.Sprint(row.Int64())) })
	if len(ids) > 0 {
		condition += ` OR ` + amongLinks(people.Reassigned) + ` AND id IN (` + strings.Join(ids, `, `) + `)`
	}
	return condition, err
}

func (s *Store) awaitMutations(ctx context.Context) error {
	sql := `SELECT latest_fail_reason FROM system.mutations WHERE NOT is_done AND table = 'clicks' AND database = ` +
		clickhouse.Quote(s.client.Database())
	for {
		var running bool
		var failure string
		err := s.query(ctx, sql, func(row *clickhouse.Row) { running, failure = true, failure+row.Text() })
		if failure != "" {
			return erased.WaitingFor("ClickHouse, where a mutation fails", fmt.Errorf("%.300s", failure))
		}
		if err != nil || !running {
			return err
		}
		pace.Wait(ctx, 100*time.Millisecond)
	}
}

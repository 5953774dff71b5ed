package analytics

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// These take keys that the caller has already found in its workspace, and answer in their order.

const maxTrendDays = 366

// daysOfLinks joins linkkey.Columns, as k with their numbers n, to their rows d of link_days that meet the conditions.
func daysOfLinks(db postgres.Querier, conditions string) string {
	return ` FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n), LATERAL (
		SELECT day, slot, clicks, bots FROM link_days WHERE code = k.code AND domain_id = k.domain_id ` + conditions + postgres.DialectOf(db).Narrow("code", "$1") + `) d `
}

// Totals returns all the clicks that Pipit has counted for each link.
func (s *Store) Totals(ctx context.Context, keys []linkkey.Key) ([]Total, error) {
	return s.backend.totals(ctx, keys)
}

func (s inPostgres) totals(ctx context.Context, keys []linkkey.Key) ([]Total, error) {
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.db.Query(ctx, `SELECT k.n, sum(clicks)::bigint, sum(bots)::bigint`+daysOfLinks(s.db, "")+`GROUP BY k.n`, codes, domains)
	totals := make([]Total, len(keys))
	var n int64
	var total Total
	_, err := pgx.ForEachRow(rows, []any{&n, &total.Clicks, &total.Bots}, func() error {
		totals[n-1] = total
		return nil
	})
	return totals, err
}

// Trends returns each link's clicks by people on the last UTC days, ending with today.
func (s *Store) Trends(ctx context.Context, keys []linkkey.Key, days int) ([][]int64, error) {
	if days < 1 || days > maxTrendDays {
		return nil, problem.Invalid("days", "must be from 1 to %d", maxTrendDays)
	}
	trends := make([][]int64, len(keys))
	for i := range trends {
		trends[i] = make([]int64, days)
	}
	today := dayOf(s.now().UnixMilli())
	return trends, s.backend.trends(ctx, keys, today-int32(days)+1, today, trends)
}

func (s inPostgres) trends(ctx context.Context, keys []linkkey.Key, first, today int32, trends [][]int64) error {
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.db.Query(ctx, `SELECT k.n, day, clicks`+daysOfLinks(s.db, `AND day BETWEEN $3 AND $4`), codes, domains, first, today)
	var n, clicks int64
	var day int32
	_, err := pgx.ForEachRow(rows, []any{&n, &day, &clicks}, func() error {
		trends[n-1][day-first] += clicks
		return nil
	})
	return err
}

// LastClicked returns the start of the last UTC day on which a person or a bot
// opened each link, or the zero time.
func (s *Store) LastClicked(ctx context.Context, keys []linkkey.Key) ([]time.Time, error) {
	return s.backend.lastClicked(ctx, keys)
}

func (s inPostgres) lastClicked(ctx context.Context, keys []linkkey.Key) ([]time.Time, error) {
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.db.Query(ctx, `SELECT k.n, max(day)`+daysOfLinks(s.db, "")+`GROUP BY k.n`, codes, domains)
	last := make([]time.Time, len(keys))
	var n int64
	var day int32
	_, err := pgx.ForEachRow(rows, []any{&n, &day}, func() error {
		last[n-1] = dayStart(day)
		return nil
	})
	return last, err
}

// Hottest returns the busiest links of yesterday and today in all workspaces,
// busiest first. It is for warming caches, and near the limit it is approximate.
func (s *Store) Hottest(ctx context.Context, limit int) ([]linkkey.Key, error) {
	return s.backend.hottest(ctx, dayOf(s.now().UnixMilli()), max(limit, 0))
}

func (s inPostgres) hottest(ctx context.Context, today int32, limit int) ([]linkkey.Key, error) {
	args := pgx.NamedArgs{"today": today, "limit": limit}
	source := `workspaces w, generate_series(@today::integer - 1, @today) AS t(day), LATERAL (
		(SELECT code, domain_id, clicks, bots FROM link_days WHERE workspace_id = w.id AND day = t.day AND tier < 64 ORDER BY tier DESC LIMIT 4 * @limit::bigint)
		UNION ALL
		SELECT code, domain_id, clicks, bots FROM link_days WHERE workspace_id = w.id AND day = t.day AND tier = 64) d`
	if postgres.DialectOf(s.db).Sharded { // each shard ranks its own
		var workspaces []int32
		if err := s.db.QueryRow(ctx, `SELECT array_agg(id) FROM workspaces`).Scan(&workspaces); err != nil {
			return nil, err
		}
		args["workspaces"], source = workspaces, `link_days WHERE workspace_id = ANY(@workspaces) AND day IN (@today::integer - 1, @today)`
	}
	return queryKeys(ctx, s.db, `SELECT code, domain_id FROM `+source+` GROUP BY code, domain_id ORDER BY sum(clicks + bots) DESC, code, domain_id LIMIT @limit`, args)
}

// queryKeys runs a query for codes and domains. The list is not nil.
func queryKeys(ctx context.Context, db postgres.Querier, sql string, args ...any) ([]linkkey.Key, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (key linkkey.Key, err error) {
		err = row.Scan(&key.Code, &key.Domain)
		return key, err
	})
}

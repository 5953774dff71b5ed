package pgstore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// daysOfLinks joins linkkey.Columns, as k with their numbers n, to their rows d of link_days that meet the conditions.
func daysOfLinks(db postgres.Querier, conditions string) string {
	return ` FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n), LATERAL (
		SELECT day, slot, clicks, bots FROM link_days WHERE code = k.code AND domain_id = k.domain_id ` +
		conditions + postgres.DialectOf(db).Narrow("code", "$1") + `) d `
}

// Totals implements analytics.Store.
func (s *Store) Totals(ctx context.Context, keys []linkkey.Key) ([]analytics.Total, error) {
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.db.Query(ctx, `SELECT k.n, sum(clicks)::bigint, sum(bots)::bigint`+daysOfLinks(s.db, "")+`GROUP BY k.n`,
		codes, domains)
	totals := make([]analytics.Total, len(keys))
	var n int64
	var total analytics.Total
	_, err := pgx.ForEachRow(rows, []any{&n, &total.Clicks, &total.Bots}, func() error {
		totals[n-1] = total
		return nil
	})
	return totals, err
}

// Trends implements analytics.Store.
func (s *Store) Trends(ctx context.Context, keys []linkkey.Key, first, today int32, trends [][]int64) error {
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.db.Query(ctx, `SELECT k.n, day, clicks`+daysOfLinks(s.db, `AND day BETWEEN $3 AND $4`),
		codes, domains, first, today)
	var n, clicks int64
	var day int32
	_, err := pgx.ForEachRow(rows, []any{&n, &day, &clicks}, func() error {
		trends[n-1][day-first] += clicks
		return nil
	})
	return err
}

// LastClicked implements analytics.Store.
func (s *Store) LastClicked(ctx context.Context, keys []linkkey.Key) ([]time.Time, error) {
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.db.Query(ctx, `SELECT k.n, max(day)`+daysOfLinks(s.db, "")+`GROUP BY k.n`, codes, domains)
	last := make([]time.Time, len(keys))
	var n int64
	var day int32
	_, err := pgx.ForEachRow(rows, []any{&n, &day}, func() error {
		last[n-1] = period.DayStart(day)
		return nil
	})
	return last, err
}

// Hottest implements analytics.Store.
func (s *Store) Hottest(ctx context.Context, today int32, limit int) ([]linkkey.Key, error) {
	args := pgx.NamedArgs{"today": today, "limit": limit}
	source := `workspaces w, generate_series(@today::integer - 1, @today) AS t(day), LATERAL (
		(SELECT code, domain_id, clicks, bots FROM link_days WHERE workspace_id = w.id AND day = t.day AND tier < 64
			ORDER BY tier DESC LIMIT 4 * @limit::bigint)
		UNION ALL
		SELECT code, domain_id, clicks, bots FROM link_days WHERE workspace_id = w.id AND day = t.day AND tier = 64) d`
	if postgres.DialectOf(s.db).Sharded { // each shard ranks its own
		var workspaces []int32
		if err := s.db.QueryRow(ctx, `SELECT array_agg(id) FROM workspaces`).Scan(&workspaces); err != nil {
			return nil, err
		}
		args["workspaces"] = workspaces
		source = `link_days WHERE workspace_id = ANY(@workspaces) AND day IN (@today::integer - 1, @today)`
	}
	return queryKeys(ctx, s.db, `SELECT code, domain_id FROM `+source+`
		GROUP BY code, domain_id ORDER BY sum(clicks + bots) DESC, code, domain_id LIMIT @limit`, args)
}

// queryKeys runs a query for codes and domains. The list is not nil.
func queryKeys(ctx context.Context, db postgres.Querier, sql string, args ...any) ([]linkkey.Key, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (key linkkey.Key, err error) {
		err = row.Scan(&key.Code, &key.Domain)
		return key, err
	})
}

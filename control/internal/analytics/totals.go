package analytics

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/control/internal/problem"
	"pipit/shared/linkkey"
)

// These take keys that the caller has already found in its workspace, and answer in their order.

const (
	maxTrendDays = 366

	listedLinks = ` unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n) `
	daysOfLink  = ` FROM link_days WHERE code = k.code AND domain_id = k.domain_id `
)

// Totals returns all the clicks that Pipit has counted for each link.
func (s *Store) Totals(ctx context.Context, keys []linkkey.Key) ([]Total, error) {
	return s.backend.totals(ctx, keys)
}

func (s inPostgres) totals(ctx context.Context, keys []linkkey.Key) ([]Total, error) {
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.db.Query(ctx, `SELECT t.* FROM`+listedLinks+`,
		LATERAL (SELECT coalesce(sum(clicks), 0)::bigint, coalesce(sum(bots), 0)::bigint`+daysOfLink+`) t ORDER BY k.n`, codes, domains)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Total])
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
	rows, _ := s.db.Query(ctx, `SELECT k.n, d.* FROM`+listedLinks+`,
		LATERAL (SELECT day, clicks`+daysOfLink+`AND day BETWEEN $3 AND $4 OFFSET 0) d`, codes, domains, first, today)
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
	rows, _ := s.db.Query(ctx, `SELECT (SELECT max(day)`+daysOfLink+`) FROM`+listedLinks+`ORDER BY k.n`, codes, domains)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (time.Time, error) {
		var day *int32
		if err := row.Scan(&day); err != nil || day == nil {
			return time.Time{}, err
		}
		return dayStart(*day), nil
	})
}

// Hottest returns the busiest links of yesterday and today in all workspaces,
// busiest first. It is for warming caches, and near the limit it is approximate.
func (s *Store) Hottest(ctx context.Context, limit int) ([]linkkey.Key, error) {
	return s.backend.hottest(ctx, dayOf(s.now().UnixMilli()), max(limit, 0))
}

func (s inPostgres) hottest(ctx context.Context, today int32, limit int) ([]linkkey.Key, error) {
	return queryKeys(ctx, s.db, `
		SELECT code, domain_id FROM workspaces w, generate_series(@today::integer - 1, @today) AS t(day), LATERAL (
			(SELECT code, domain_id, clicks + bots AS visits FROM link_days
				WHERE workspace_id = w.id AND day = t.day AND tier < 64 ORDER BY tier DESC LIMIT 4 * @limit::bigint)
			UNION ALL
			SELECT code, domain_id, clicks + bots FROM link_days WHERE workspace_id = w.id AND day = t.day AND tier = 64
		) d GROUP BY code, domain_id ORDER BY sum(visits) DESC, code, domain_id LIMIT @limit`,
		pgx.NamedArgs{"today": today, "limit": limit})
}

// queryKeys runs a query for codes and domains. The list is not nil.
func queryKeys(ctx context.Context, db postgres.Querier, sql string, args pgx.NamedArgs) ([]linkkey.Key, error) {
	rows, _ := db.Query(ctx, sql, args)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (key linkkey.Key, err error) {
		err = row.Scan(&key.Code, &key.Domain)
		return key, err
	})
}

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

// eachCount visits the parts of the links' counts on some days, each with its link's index.
func (s *Store) eachCount(
	ctx context.Context, keys []linkkey.Key, during period.Range, visit func(i int, day int32, total analytics.Total),
) error {
	indexes := make(map[linkkey.Key][]int, len(keys))
	for i, key := range keys {
		indexes[key] = append(indexes[key], i)
	}
	rows, _ := s.db.Query(ctx, `
		SELECT * FROM (
			SELECT code, domain_id, day, clicks, bots FROM link_days WHERE code = ANY ($1)
			UNION ALL
			SELECT code, domain_id, (`+earlyAt+` / 86400000)::integer, `+earlyCounts+`
				FROM early_clicks WHERE code = ANY ($1)
		) counts WHERE day >= $2 AND day < $3`, codesOf(keys), period.DayOf(during.From), period.DayOf(during.To))
	var key linkkey.Key
	var day int32
	var total analytics.Total
	_, err := pgx.ForEachRow(rows, []any{&key.Code, &key.Domain, &day, &total.Clicks, &total.Bots}, func() error {
		for _, i := range indexes[key] {
			visit(i, day, total)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Afterwards, since a move sets its mark before it takes any row.
	_, err = analytics.ReadHorizon(ctx, s.db)
	return err
}

var allTime = period.Range{To: period.EndOfTime}

// Totals implements analytics.Store.
func (s *Store) Totals(ctx context.Context, keys []linkkey.Key) ([]analytics.Total, error) {
	totals := make([]analytics.Total, len(keys))
	err := s.eachCount(ctx, keys, allTime, func(i int, _ int32, total analytics.Total) {
		totals[i] = totals[i].Plus(total)
	})
	if err != nil {
		return nil, err
	}
	return totals, nil
}

// Trends implements analytics.Store.
func (s *Store) Trends(ctx context.Context, keys []linkkey.Key, first, today int32, trends [][]int64) error {
	return s.eachCount(ctx, keys, period.Days(first, today), func(i int, day int32, total analytics.Total) {
		trends[i][day-first] += total.Clicks
	})
}

// LastClicked implements analytics.Store.
func (s *Store) LastClicked(ctx context.Context, keys []linkkey.Key) ([]time.Time, error) {
	last := make([]time.Time, len(keys))
	return last, s.eachCount(ctx, keys, allTime, func(i int, day int32, _ analytics.Total) {
		if start := period.DayStart(day); start.After(last[i]) {
			last[i] = start
		}
	})
}

// Hottest implements analytics.Store. Of the early clicks, it counts each workspace's latest.
func (s *Store) Hottest(ctx context.Context, today int32, limit int) ([]linkkey.Key, error) {
	args := pgx.NamedArgs{
		"today": today, "limit": limit, "early": EarlyVisits, "second": secondOf(int64(today-1) * period.Day),
	}
	const (
		days  = `SELECT code, domain_id, clicks + bots AS visits FROM link_days WHERE `
		early = `SELECT code, domain_id, 1 FROM early_clicks WHERE second >= @second AND `
	)
	source := `workspaces w, LATERAL (
		SELECT d.* FROM generate_series(@today::integer - 1, @today) AS t(day), LATERAL (
			(` + days + `workspace_id = w.id AND day = t.day AND tier < 64 ORDER BY tier DESC LIMIT 4 * @limit::bigint)
			UNION ALL ` + days + `workspace_id = w.id AND day = t.day AND tier = 64) d
		UNION ALL (` + early + `workspace_id = w.id ORDER BY second DESC LIMIT @early * @limit::bigint)) v`
	if postgres.DialectOf(s.db).Sharded { // each shard ranks its own
		var workspaces []int32
		if err := s.db.QueryRow(ctx, `SELECT array_agg(id) FROM workspaces`).Scan(&workspaces); err != nil {
			return nil, err
		}
		args["workspaces"] = workspaces
		source = `(` + days + `workspace_id = ANY(@workspaces) AND day IN (@today::integer - 1, @today)
			UNION ALL ` + early + `workspace_id = ANY(@workspaces)) v`
	}
	return postgres.Rows[linkkey.Key](ctx, s.db, `SELECT domain_id, code FROM `+source+`
		GROUP BY code, domain_id ORDER BY sum(visits) DESC, code, domain_id LIMIT @limit`, args)
}

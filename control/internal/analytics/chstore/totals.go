package chstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/analytics/period"
	"pipit/shared/linkkey"
)

// LinksPerQuery keeps a statement within max_query_size, and ClickHouse's other limits on one.
const LinksPerQuery = 2000

// byLink selects columns from the daily totals of links, and reads each row with
// read. The rest of the statement must group by scope. A key may be given twice.
func byLink[T any](
	ctx context.Context, s *Store, keys []linkkey.Key, columns, rest string, read func(*clickhouse.Row, *T),
) ([]T, error) {
	answers := make([]T, 0, len(keys))
	for keys := range slices.Chunk(keys, LinksPerQuery) {
		scopes := listOf(keys, func(key linkkey.Key) string { return clickhouse.Quote(linkScope(key)) })
		found := map[string]T{}
		err := s.query(ctx, `SELECT scope, `+columns+` FROM rollups
			WHERE scope IN (`+scopes+`) AND span = 96 AND dimension = 0 `+rest, func(row *clickhouse.Row) {
			scope := row.Text()
			answer := found[scope]
			read(row, &answer)
			found[scope] = answer
		})
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			answers = append(answers, found[linkScope(key)])
		}
	}
	return answers, nil
}

// Totals implements analytics.Store.
func (s *Store) Totals(ctx context.Context, keys []linkkey.Key) ([]analytics.Total, error) {
	read := func(row *clickhouse.Row, total *analytics.Total) { total.Clicks, total.Bots = row.Int64(), row.Int64() }
	return byLink(ctx, s, keys, `sum(clicks), sum(bots)`, `GROUP BY scope`, read)
}

// Trends implements analytics.Store.
func (s *Store) Trends(ctx context.Context, keys []linkkey.Key, first, today int32, trends [][]int64) error {
	type dayCount struct {
		day    int32
		clicks int64
	}
	during := fmt.Sprintf(`AND start BETWEEN %d AND %d GROUP BY scope, start`,
		first*period.QuartersPerDay, today*period.QuartersPerDay)
	links, err := byLink(ctx, s, keys, `start, sum(clicks)`, during, func(row *clickhouse.Row, days *[]dayCount) {
		*days = append(*days, dayCount{row.Int32() / period.QuartersPerDay, row.Int64()})
	})
	for i, days := range links {
		for _, d := range days {
			trends[i][d.day-first] = d.clicks
		}
	}
	return err
}

// LastClicked implements analytics.Store.
func (s *Store) LastClicked(ctx context.Context, keys []linkkey.Key) ([]time.Time, error) {
	return byLink(ctx, s, keys, `max(start)`, `GROUP BY scope`, func(row *clickhouse.Row, last *time.Time) {
		*last = period.DayStart(row.Int32() / period.QuartersPerDay)
	})
}

// Hottest implements analytics.Store.
func (s *Store) Hottest(ctx context.Context, today int32, limit int) ([]linkkey.Key, error) {
	keys := []linkkey.Key{}
	err := s.query(ctx, fmt.Sprintf(`SELECT code, domain_id FROM link_counts WHERE %s
		GROUP BY code, domain_id ORDER BY sum(clicks + bots) DESC, code, domain_id LIMIT %d`,
		ofSpan(period.QuartersPerDay, period.Days(today-1, today)), limit),
		func(row *clickhouse.Row) { keys = append(keys, readKey(row)) })
	return keys, err
}

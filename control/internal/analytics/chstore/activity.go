package chstore

import (
	"context"
	"fmt"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/analytics/period"
	"pipit/shared/linkkey"
)

// Activity reads single clicks from the horizon on, and counts by quarter-hour before it.
func (s *Store) Activity(ctx context.Context, q *analytics.Question, links *analytics.Activities) error {
	if err := s.begin(ctx, q); err != nil {
		return err
	}
	keys := listOf(links.Keys, func(key linkkey.Key) string {
		return clickhouse.Quote(fmt.Sprintf(`%s/%d`, key.Code, key.Domain))
	})
	const listed = `concat(code, '/', toString(domain_id)) IN wanted`
	kept := during(q, []period.Range{q.Range}) + ` AND ` + listed
	ignored := `doubted`
	if links.WithSuspected {
		ignored = `0`
	}
	sql := fmt.Sprintf(`WITH wanted AS (SELECT arrayJoin([%s]))
		SELECT code, domain_id, sum(people), sum(doubted), minIf(at, people > %[6]s), maxIf(at, people > %[6]s) FROM (
			SELECT code, domain_id, at, toInt64(1) AS people,
				toInt64(id IN (SELECT id FROM suspects WHERE %[2]s)) AS doubted
			FROM clicks WHERE NOT bot AND %[2]s
			UNION ALL
			SELECT code, domain_id, toInt64(start) * 900000, sum(clicks), sum(suspected)
			FROM link_counts WHERE %[3]s AND %[4]s AND %[5]s GROUP BY code, domain_id, start
		) GROUP BY code, domain_id`,
		keys, kept, ofLinks(q.Scope), ofSpan(1, period.Range{To: q.Horizon}), listed, ignored)
	return s.query(ctx, sql, func(row *clickhouse.Row) {
		key := readKey(row)
		links.Add(key, analytics.Activity{
			Clicks: row.Int64(), Suspected: row.Int64(), First: row.Int64(), Last: row.Int64(),
		})
	})
}

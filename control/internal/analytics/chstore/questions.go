package chstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// begin asks Postgres what a question needs from it, and holds no connection afterwards.
func (s *Store) begin(ctx context.Context, q *analytics.Question) (err error) {
	if err := q.CheckOwner(ctx, s.db); err != nil {
		return err
	}
	q.Horizon, err = horizonOf(ctx, s.db)
	return err
}

// divide says which part of the range rollups answer, and which parts single clicks.
func (s *Store) divide(ctx context.Context, q *analytics.Question, singly bool) (
	whole period.Range, ends []period.Range, err error,
) {
	if err := s.begin(ctx, q); err != nil {
		return whole, nil, err
	}
	if singly {
		return whole, []period.Range{q.Range}, s.needSingleClicks(ctx, q)
	}
	return q.Split(func(scope string, at int64) (before, after bool, err error) {
		err = s.query(ctx, fmt.Sprintf(`SELECT countIf(first_at < %d) > 0, countIf(last_at >= %[1]d) > 0 FROM visitors
			WHERE scope = %s AND span = 1 AND start = %d`, at, clickhouse.Quote(scope), period.QuarterOf(at)),
			func(row *clickhouse.Row) { before, after = row.Bool(), row.Bool() })
		return before, after, err
	})
}

// needSingleClicks refuses what its namesake in pgstore refuses.
func (s *Store) needSingleClicks(ctx context.Context, q *analytics.Question) error {
	gone := period.Range{From: q.Range.From, To: min(q.Range.To, q.Horizon)}
	if gone.Empty() {
		return nil
	}
	source := `rollups WHERE dimension = 0 AND ` + ofRollup(q.Scope) + ` AND ` + ofSpan(1, gone.Widen(period.Quarter))
	if q.Link != nil {
		source = `link_counts WHERE ` + ofLinks(q.Scope) + ` AND ` +
			ofSpan(period.QuartersPerDay, gone.Widen(period.Day))
	}
	var lost bool
	err := s.query(ctx, `SELECT 1 FROM `+source+` LIMIT 1`, func(row *clickhouse.Row) { lost = row.Bool() })
	if err != nil || !lost {
		return err
	}
	return q.PastRetention()
}

// countSingles gives the same columns as the rollups do. Each grouping set leaves
// the other columns empty, which no dimension's value is.
var countSingles = `SELECT toUInt8(indexOf([` + strings.Join(analytics.Dimensions[:], ` != '', `) +
	` != ''], 1)) AS dimension,
		toInt32(intDiv(at, 900000)) AS quarter, toString(concat(` + dimensionColumns + `)) AS value,
		toInt64(countIf(NOT bot)) AS people, toInt64(countIf(bot))
	FROM clicks WHERE %s GROUP BY GROUPING SETS ((quarter), (` + strings.Join(analytics.Dimensions[:], `), (`) + `))`

// Summarise implements analytics.Store.
func (s *Store) Summarise(
	ctx context.Context, q *analytics.Question, sum *analytics.Summary, stats *analytics.Stats,
) error {
	whole, ends, err := s.divide(ctx, q, q.Filtered() || q.Combined())
	if err != nil {
		return err
	}
	largest := fmt.Sprintf(` ORDER BY people DESC, value LIMIT %d BY dimension, quarter`, analytics.MaxHeldValues)
	var counts []string
	var rollups, singles string
	if !whole.Empty() {
		rollups = ofRollup(q.Scope) + ` AND ` + covering(whole)
		counts = append(counts, `SELECT dimension, if(dimension = 0, start, toInt32(0)) AS quarter, value,
			sum(clicks) AS people, sum(bots)
			FROM rollups WHERE `+ofRollup(q.Scope)+`
				AND (dimension = 0 AND `+ofSpan(1, whole)+`
					OR dimension BETWEEN 1 AND `+strconv.Itoa(analytics.NumDimensions)+` AND `+covering(whole)+`)
			GROUP BY dimension, quarter, value`+largest, suspectedIn(q.Scope, whole))
	}
	if len(ends) > 0 {
		singles = ofClicks(q, ends...)
		counts = append(counts, fmt.Sprintf(countSingles, singles)+largest, suspectedAmong(q, ends))
	}
	if len(counts) > 0 {
		if err := s.query(ctx, unionAll(counts), func(row *clickhouse.Row) { addRow(sum, row) }); err != nil {
			return err
		}
		if err := s.readVisitors(ctx, rollups, singles, &sum.Visitors); err != nil {
			return err
		}
	}
	stats.Misses, err = s.misses(ctx, q)
	if err != nil {
		return err
	}
	unmoved, err := s.hasUnmoved(ctx)
	if unmoved {
		stats.Notes = append(stats.Notes,
			"Clicks from before ClickHouse was in use are missing until the operator has run `pipit move-clicks`.")
	}
	return err
}

func addRow(sum *analytics.Summary, row *clickhouse.Row) {
	dimension, quarter, value := row.Uint8(), row.Int32(), row.Text()
	total := analytics.Total{Clicks: row.Int64(), Bots: row.Int64()}
	switch {
	case dimension == 0:
		sum.Quarters[quarter] = sum.Quarters[quarter].Plus(total)
	case dimension == suspectedDimension:
		sum.Suspected[analytics.SuspectedCell{Quarter: quarter, Why: analytics.SuspicionNamed(value)}] += total.Clicks
	case total.Clicks > 0:
		sum.Breakdowns[dimension-1][value] += total.Clicks
	}
}

func (s *Store) misses(ctx context.Context, q *analytics.Question) (misses int64, err error) {
	if !q.HasMisses() {
		return 0, nil
	}
	domains, err := postgres.Column[string](ctx, s.db,
		`SELECT id::text FROM domains WHERE workspace_id = $1 AND $2::integer IN (0, id)`, q.Workspace, q.Domain)
	if err != nil || len(domains) == 0 {
		return 0, err
	}
	touched := q.Range.Widen(period.Quarter)
	err = s.query(ctx, fmt.Sprintf(`SELECT sum(misses) FROM misses
		WHERE domain_id IN (%s) AND quarter >= %d AND quarter < %d`,
		strings.Join(domains, ", "), period.QuarterOf(touched.From), period.QuarterOf(touched.To)),
		func(row *clickhouse.Row) { misses = row.Int64() })
	return misses, err
}

func readKey(row *clickhouse.Row) linkkey.Key {
	return linkkey.Key{Code: row.Text(), Domain: uint32(row.Int32())}
}

// Top implements analytics.Store.
func (s *Store) Top(ctx context.Context, q *analytics.Question, limit int) ([]analytics.TopLink, error) {
	whole, ends, err := s.divide(ctx, q, q.Filtered())
	if err != nil {
		return nil, err
	}
	counts := []string{`SELECT code, domain_id, clicks, bots FROM link_counts
		WHERE ` + ofLinks(q.Scope) + ` AND ` + covering(whole)}
	if len(ends) > 0 {
		counts = append(counts, `SELECT code, domain_id, toInt64(NOT bot), toInt64(bot) FROM clicks
			WHERE `+ofClicks(q, ends...))
	}
	top := []analytics.TopLink{}
	err = s.query(ctx, fmt.Sprintf(`SELECT code, domain_id, sum(clicks) AS people, sum(bots) AS programs FROM (%s)
		GROUP BY code, domain_id ORDER BY people DESC, programs DESC, code, domain_id LIMIT %d`,
		unionAll(counts), limit),
		func(row *clickhouse.Row) {
			top = append(top, analytics.TopLink{Key: readKey(row), Clicks: row.Int64(), Bots: row.Int64()})
		})
	return top, err
}

// Page keeps a click's moment and ID in the cursor.
func (s *Store) Page(ctx context.Context, p *analytics.Pager) error {
	if err := s.begin(ctx, p.Question); err != nil {
		return err
	}
	rest := period.Range{From: max(p.Range.From, p.Cursor.At), To: p.Range.To}
	where := ofClicks(p.Question, rest)
	if p.ExternalID != "" {
		where += ` AND external_id = ` + clickhouse.Quote(p.ExternalID)
	}
	var ids []int64
	err := s.query(ctx, fmt.Sprintf(`SELECT at, id, code, domain_id, external_id, bot, %s FROM clicks
		WHERE %s AND (at > %d OR id >= %d) ORDER BY workspace_id, at, id LIMIT %d`,
		dimensionColumns, where, p.Cursor.At, p.Cursor.ID, p.Limit+1),
		func(row *clickhouse.Row) {
			p.Cursor = analytics.Cursor{At: row.Int64(), ID: row.Int64()}
			ids = append(ids, p.Cursor.ID)
			p.Page = append(p.Page, analytics.Click{
				Time: time.UnixMilli(p.Cursor.At).In(p.Zone), Key: readKey(row),
				ExternalID: row.Text(), Bot: row.Bool(),
				Country: row.Text(), Region: row.Text(), City: row.Text(),
				Device: row.Text(), OS: row.Text(), Browser: row.Text(),
				Language: row.Text(), Referrer: row.Text(), Channel: row.Text(), Rule: row.Text(),
			})
		})
	if err != nil || len(p.Page) == 0 {
		return err
	}
	// Only as far as the page reaches, however many suspects follow.
	rest.To = p.Cursor.At + 1
	reasons, err := s.reasons(ctx, during(p.Question, []period.Range{rest}))
	for i, id := range ids {
		p.Page[i].Suspected = reasons[id]
	}
	p.More = len(p.Page) > p.Limit
	if p.More {
		p.Page = slices.Clip(p.Page[:p.Limit])
	}
	return err
}

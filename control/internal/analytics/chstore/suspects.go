package chstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/pace"
)

// A stored click never changes. One that is suspected, at once or afterwards, has a row in the table suspects too,
// and adds to link_counts.suspected and to the rollups of its quarter-hour.

// suspectedDimension has the rollups' counts by reason. It leaves room for more dimensions of a click.
const suspectedDimension = 100

// suspicionOf is the number of a single click's suspicion. The clicks must be among those that a condition on their
// link's columns and their moment picks.
func suspicionOf(among string) string {
	var cases []string
	for why := analytics.NotSuspected + 1; why < analytics.NumSuspicions; why++ {
		cases = append(cases,
			fmt.Sprintf(`id IN (SELECT id FROM suspects WHERE why = %d AND %s), %[1]d`, uint8(why), among))
	}
	return `toUInt8(multiIf(` + strings.Join(cases, `, `) + `, 0))`
}

// suspectedIn and suspectedAmong count by reason in the columns of the rollups: within whole quarter-hours, and among
// the question's single clicks in some periods.
func suspectedIn(scope analytics.Scope, whole period.Range) string {
	return fmt.Sprintf(`SELECT dimension, start, value, sum(clicks), sum(bots) FROM rollups
		WHERE %s AND dimension = %d AND %s GROUP BY dimension, start, value`,
		ofRollup(scope), suspectedDimension, ofSpan(1, whole))
}

func suspectedAmong(q *analytics.Question, periods []period.Range) string {
	var names []string
	for why := analytics.NotSuspected + 1; why < analytics.NumSuspicions; why++ {
		names = append(names, clickhouse.Quote(why.String()))
	}
	among, filtered := during(q, periods), ""
	if q.Filtered() {
		filtered = ` AND id IN (SELECT id FROM clicks WHERE ` + ofClicks(q, periods...) + `)`
	}
	return fmt.Sprintf(`SELECT toUInt8(%d), toInt32(intDiv(at, 900000)) AS quarter, [%s][why],
		toInt64(count()), toInt64(0) FROM suspects WHERE %s GROUP BY quarter, why`,
		suspectedDimension, strings.Join(names, `, `), among+filtered)
}

// reasons returns, by a click's ID, why those that meet a condition are suspected.
func (s *Store) reasons(ctx context.Context, among string) (map[int64]string, error) {
	reasons := map[int64]string{}
	err := s.query(ctx, `SELECT id, why FROM suspects WHERE `+among, func(row *clickhouse.Row) {
		id, why := row.Int64(), analytics.Suspicion(row.Uint8())
		reasons[id] = why.Reason()
	})
	return reasons, err
}

func (b *block) addSuspect(link *analytics.ClickedLink, at, id int64, why analytics.Suspicion) {
	b.startRow(suspectsTable, link).Int64(at).Int64(id).Uint8(uint8(why))
}

func (b *block) addSuspectedRollup(scope string, cell analytics.SuspectedCell, clicks int64) {
	b.rows[rollupsTable].Text(scope).Uint8(1).Int32(cell.Quarter).
		Uint8(suspectedDimension).Text(cell.Why.String()).Int64(clicks).Int64(0)
}

// Suspect implements analytics.Store.
func (s *Store) Suspect(ctx context.Context, tx pgx.Tx, marks []analytics.Mark, why analytics.Suspicion) error {
	if _, err := tx.Exec(ctx, setLongTimeout); err != nil {
		return err
	}
	if err := s.drain(ctx); err != nil {
		return err
	}
	b, cells := newBlock(), map[analytics.Cell]int64{}
	for marks := range slices.Chunk(marks, LinksPerQuery) {
		err := s.query(ctx, findUnsuspected(marks), func(row *clickhouse.Row) {
			link := &analytics.ClickedLink{Key: readKey(row)}
			link.Workspace, link.Campaign, link.Tags = row.Int32(), new(row.Text()), row.Texts()
			at, id := row.Int64(), row.Int64()
			b.addSuspect(link, at, id, why)
			b.addCount(link, period.QuarterOf(at), analytics.Total{}, 1)
			for _, scope := range scopesOf(link) {
				cells[analytics.Cell{Scope: scope, Span: 1, Start: period.QuarterOf(at)}]++
			}
		})
		if err != nil {
			return err
		}
	}
	for c, clicks := range cells {
		b.addSuspectedRollup(c.Scope, analytics.SuspectedCell{Quarter: c.Start, Why: why}, clicks)
	}
	return b.enqueue(ctx, tx)
}

func findUnsuspected(marks []analytics.Mark) string {
	tuples, first, last := make([]string, len(marks)), marks[0].At, marks[0].At
	for i, m := range marks {
		tuples[i] = fmt.Sprintf(`(%s, %d, %d, %d)`, clickhouse.Quote(m.Key.Code), m.Key.Domain, m.At, m.Visitor)
		first, last = min(first, m.At), max(last, m.At)
	}
	return fmt.Sprintf(`SELECT code, domain_id, workspace_id, toString(campaign), CAST(tags AS Array(String)), at, id
		FROM clicks WHERE at BETWEEN %d AND %d AND NOT bot AND (code, domain_id, at, visitor) IN (%s)
			AND id NOT IN (SELECT id FROM suspects WHERE at BETWEEN %[1]d AND %[2]d)`,
		first, last, strings.Join(tuples, `, `))
}

// drain returns once ClickHouse has all that was committed before the call, also what another caller is sending.
func (s *Store) drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	var last int64
	if err := s.db.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM click_outbox`).Scan(&last); err != nil {
		return err
	}
	for {
		if err := s.Flush(ctx); err != nil {
			return err
		}
		waiting, err := postgres.Value[bool](ctx, s.db, `SELECT EXISTS (SELECT FROM click_outbox WHERE id <= $1)`, last)
		if err != nil || !waiting {
			return err
		}
		pace.Wait(ctx, 20*time.Millisecond)
	}
}

package analytics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics/clickhouse"
	"pipit/shared/linkkey"
)

// begin asks Postgres what a question needs from it, and holds no connection afterwards.
func (h *inClickHouse) begin(ctx context.Context, q *question) (err error) {
	if err := q.checkOwner(ctx, h.db); err != nil {
		return err
	}
	if q.horizon, err = readHorizon(ctx, h.db); errors.Is(err, errMoved) {
		return nil
	}
	return err
}

// divide says which part of the range rollups answer, and which parts single clicks.
func (h *inClickHouse) divide(ctx context.Context, q *question, singly bool) (whole period, ends []period, err error) {
	if err := h.begin(ctx, q); err != nil {
		return whole, nil, err
	}
	if singly {
		return whole, []period{q.asked}, h.needSingleClicks(ctx, q)
	}
	return q.splitBy(func(scope string, at int64) (before, after bool, err error) {
		err = h.query(ctx, fmt.Sprintf(`SELECT countIf(first_at < %d) > 0, countIf(last_at >= %[1]d) > 0 FROM visitors
			WHERE scope = %s AND span = 1 AND start = %d`, at, clickhouse.Quote(scope), quarterOf(at)),
			func(row *clickhouse.Row) { before, after = row.Bool(), row.Bool() })
		return before, after, err
	})
}

// needSingleClicks refuses what the method of question with that name refuses.
func (h *inClickHouse) needSingleClicks(ctx context.Context, q *question) error {
	gone := period{q.asked.from, min(q.asked.to, q.horizon)}
	if gone.empty() {
		return nil
	}
	source := `rollups WHERE dimension = 0 AND ` + q.ofRollup() + ` AND ` + ofSpan(1, period{gone.from, roundUp(gone.to, quarterMillis)})
	if q.Link != nil {
		source = `link_counts WHERE ` + q.ofLinks() + ` AND ` + ofSpan(quartersPerDay, period{roundDown(gone.from, dayMillis), roundUp(gone.to, dayMillis)})
	}
	var lost bool
	if err := h.query(ctx, `SELECT 1 FROM `+source+` LIMIT 1`, func(row *clickhouse.Row) { lost = row.Bool() }); err != nil || !lost {
		return err
	}
	return q.pastRetention()
}

// countSingles gives the same columns as the rollups do. Each grouping set leaves
// the other columns empty, which no dimension's value is.
var countSingles = `SELECT toUInt8(indexOf([` + strings.Join(Dimensions[:], ` != '', `) + ` != ''], 1)) AS dimension,
		toInt32(intDiv(at, 900000)) AS quarter, toString(concat(` + dimensionColumns + `)) AS value,
		toInt64(countIf(NOT bot)) AS people, toInt64(countIf(bot))
	FROM clicks WHERE %s GROUP BY GROUPING SETS ((quarter), (` + strings.Join(Dimensions[:], `), (`) + `))`

func (h *inClickHouse) summarise(ctx context.Context, q *question, sum *summary, stats *Stats) error {
	whole, ends, err := h.divide(ctx, q, len(q.filters) > 0 || q.combined())
	if err != nil {
		return err
	}
	largest := fmt.Sprintf(` ORDER BY people DESC, value LIMIT %d BY dimension, quarter`, maxHeldValues)
	var counts []string
	var rollups, singles string
	if !whole.empty() {
		rollups = q.ofRollup() + ` AND ` + covering(whole)
		counts = append(counts, `SELECT dimension, if(dimension = 0, start, toInt32(0)) AS quarter, value, sum(clicks) AS people, sum(bots)
			FROM rollups WHERE `+q.ofRollup()+` AND (dimension = 0 AND `+ofSpan(1, whole)+` OR dimension > 0 AND `+covering(whole)+`)
			GROUP BY dimension, quarter, value`+largest)
	}
	if len(ends) > 0 {
		singles = q.ofClicks(ends...)
		counts = append(counts, fmt.Sprintf(countSingles, singles)+largest)
	}
	if len(counts) > 0 {
		if err := h.query(ctx, unionAll(counts), sum.addRow); err != nil {
			return err
		}
		if err := h.readVisitors(ctx, rollups, singles, &sum.visitors); err != nil {
			return err
		}
	}
	if stats.Misses, err = h.misses(ctx, q); err != nil {
		return err
	}
	var unmoved bool
	if err = h.db.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM click_rollups)`).Scan(&unmoved); unmoved {
		stats.Notes = append(stats.Notes, "Clicks from before ClickHouse was in use are missing until the operator has run `pipit move-clicks`.")
	}
	return err
}

func (s *summary) addRow(row *clickhouse.Row) {
	dimension, quarter, value, total := row.Uint8(), row.Int32(), row.Text(), Total{row.Int64(), row.Int64()}
	if dimension == 0 {
		s.quarters[quarter] = s.quarters[quarter].plus(total)
	} else if total.Clicks > 0 && dimension <= dimensions {
		s.breakdowns[dimension-1][value] += total.Clicks
	}
}

func (h *inClickHouse) misses(ctx context.Context, q *question) (misses int64, err error) {
	if q.Link != nil || q.Campaign != "" || q.Tag != "" || len(q.filters) > 0 {
		return 0, nil
	}
	rows, _ := h.db.Query(ctx, `SELECT id FROM domains WHERE workspace_id = $1 AND $2::integer IN (0, id)`, q.Workspace, q.Domain)
	domains, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		id, err := pgx.RowTo[int](row)
		return strconv.Itoa(id), err
	})
	if err != nil || len(domains) == 0 {
		return 0, err
	}
	err = h.query(ctx, fmt.Sprintf(`SELECT sum(misses) FROM misses WHERE domain_id IN (%s) AND quarter >= %d AND quarter < %d`,
		strings.Join(domains, ", "), quarterOf(q.asked.from), quarterOf(roundUp(q.asked.to, quarterMillis))),
		func(row *clickhouse.Row) { misses = row.Int64() })
	return misses, err
}

func readKey(row *clickhouse.Row) linkkey.Key {
	return linkkey.Key{Code: row.Text(), Domain: uint32(row.Int32())}
}

func (h *inClickHouse) top(ctx context.Context, q *question, limit int) ([]TopLink, error) {
	whole, ends, err := h.divide(ctx, q, len(q.filters) > 0)
	if err != nil {
		return nil, err
	}
	counts := []string{`SELECT code, domain_id, clicks, bots FROM link_counts WHERE ` + q.ofLinks() + ` AND ` + covering(whole)}
	if len(ends) > 0 {
		counts = append(counts, `SELECT code, domain_id, toInt64(NOT bot), toInt64(bot) FROM clicks WHERE `+q.ofClicks(ends...))
	}
	top := []TopLink{}
	err = h.query(ctx, fmt.Sprintf(`SELECT code, domain_id, sum(clicks) AS people, sum(bots) AS programs FROM (%s)
		GROUP BY code, domain_id ORDER BY people DESC, programs DESC, code, domain_id LIMIT %d`, unionAll(counts), limit),
		func(row *clickhouse.Row) { top = append(top, TopLink{readKey(row), row.Int64(), row.Int64()}) })
	return top, err
}

// page keeps a click's moment and ID in the cursor.
func (h *inClickHouse) page(ctx context.Context, p *pager) error {
	if err := h.begin(ctx, p.question); err != nil {
		return err
	}
	where := p.ofClicks(period{max(p.asked.from, p.place.firstAt), p.asked.to})
	if p.ExternalID != "" {
		where += ` AND external_id = ` + clickhouse.Quote(p.ExternalID)
	}
	err := h.query(ctx, fmt.Sprintf(`SELECT at, id, code, domain_id, external_id, bot, %s FROM clicks
		WHERE %s AND (at > %d OR id >= %d) ORDER BY workspace_id, at, id LIMIT %d`,
		dimensionColumns, where, p.place.firstAt, p.place.id, p.limit+1),
		func(row *clickhouse.Row) {
			p.place = place{firstAt: row.Int64(), id: row.Int64()}
			p.page = append(p.page, Click{
				Time: time.UnixMilli(p.place.firstAt).In(p.zone), Key: readKey(row), ExternalID: row.Text(), Bot: row.Bool(),
				Country: row.Text(), Region: row.Text(), City: row.Text(), Device: row.Text(), OS: row.Text(), Browser: row.Text(),
				Language: row.Text(), Referrer: row.Text(), Channel: row.Text(), Rule: row.Text(),
			})
		})
	if p.more = len(p.page) > p.limit; p.more {
		p.page = slices.Clip(p.page[:p.limit])
	}
	return err
}

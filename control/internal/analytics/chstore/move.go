package chstore

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/analytics/pgstore"
	"pipit/control/internal/postgres"
)

// RowsPerMove bounds one transaction of a move, and so one insert.
const RowsPerMove = 2000

// MoveHistory takes the clicks that Postgres holds out of it, and adds them to those
// in ClickHouse. The transaction that deletes rows puts them in the outbox, so it
// can be stopped at any point and called again. moved is told of each transaction.
func (s *Store) MoveHistory(ctx context.Context, moved func(table string, rows int64)) error {
	// Nothing changes until ClickHouse has answered.
	if err := s.Flush(ctx); err != nil {
		return err
	}
	m := mover{Store: s, moved: moved}
	const mark = `UPDATE click_horizon SET moved = true RETURNING day * 86400000::bigint`
	if err := s.db.QueryRow(ctx, mark).Scan(&m.horizon); err != nil {
		return err
	}
	// Whoever takes a lane after this sees the mark, and writes nothing.
	if err := analytics.WaitForLanes(ctx, s.db); err != nil {
		return err
	}
	if err := m.movePacks(ctx); err != nil {
		return err
	}
	if err := m.moveEarly(ctx); err != nil {
		return err
	}
	// Stats carry a note while rollups are left, so those go last.
	for _, from := range []source{
		{"link_days", `code, domain_id, day, slot`, `workspace_id, domain_id, code, campaign, tags,
			array_lower(clicks_by_quarter, 1), clicks_by_quarter, bots_by_quarter, coalesce(suspected, 0)`,
			(*block).addLinkDayRows},
		{"domain_misses", `domain_id, quarter, lane`, `domain_id, quarter, misses`, (*block).addMissRows},
		{"click_rollups", `scope, span, start, lane`, `scope, span, start, first_at, last_at + 1, summary, suspected`,
			(*block).addRollupRows},
	} {
		if err := m.move(ctx, from, `true`); err != nil {
			return err
		}
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		// The first four are empty by now; this frees their space.
		_, err := tx.Exec(ctx, `TRUNCATE early_clicks, link_days, domain_misses, click_rollups,
			click_labels, click_backlog, click_filters, click_filter_days`)
		return err
	})
}

// hasUnmoved reports whether Postgres still holds clicks.
func (s *Store) hasUnmoved(ctx context.Context) (bool, error) {
	return postgres.Value[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM click_rollups)`)
}

// expireUnmoved applies the retention to the clicks that Postgres still holds.
func (s *Store) expireUnmoved(ctx context.Context, now int64, retention time.Duration) error {
	unmoved, err := s.hasUnmoved(ctx)
	if err != nil || !unmoved {
		return err
	}
	return pgstore.New(s.db).Maintain(ctx, now, retention)
}

type mover struct {
	*Store
	horizon int64
	moved   func(table string, rows int64)
}

// source is a table of Postgres, with its primary key and the columns that add reads.
type source struct {
	table, key, columns string
	add                 func(*block, pgx.Rows) (pgconn.CommandTag, error)
}

// movePacks goes day by day, so that an insert touches one of ClickHouse's partitions.
// They are folded first, since ClickHouse has every click in its link's rollups.
func (m *mover) movePacks(ctx context.Context) error {
	packs := source{"click_packs", `code, domain_id, first_at, id`,
		linkColumns + `, external_id, first_at, pack, suspicions`, (*block).addPackRows}
	return pgstore.New(m.db).DropBefore(ctx, period.EndOfTime, func(day period.Range) error {
		if day.From < m.horizon {
			return nil
		}
		return m.move(ctx, packs, fmt.Sprintf(`first_at >= %d AND first_at < %d`, day.From, day.To))
	})
}

// moveEarly moves links' first visits, which the rollups of all other scopes have already.
func (m *mover) moveEarly(ctx context.Context) error {
	own := func(link *analytics.ClickedLink) []string { return []string{linkScope(link.Key)} }
	for from := ""; ; {
		var next string
		count, err := m.step(ctx, "early_clicks", func(tx pgx.Tx, b *block) (int64, error) {
			in, last, err := pgstore.TakeEarly(ctx, tx, from, RowsPerMove)
			if err != nil {
				return 0, err
			}
			next = last
			for _, r := range in.Runs {
				r.Expired = r.Start() < m.horizon
			}
			return int64(len(in.Runs)), b.addRuns(in.Dictionary, in.Runs, own)
		})
		if err != nil || count == 0 {
			return err
		}
		from = next
	}
}

// step is one transaction of a move. take deletes some rows of the table, adds them to the block, and counts them.
func (m *mover) step(ctx context.Context, table string, take func(pgx.Tx, *block) (int64, error)) (int64, error) {
	var count int64
	err := m.db.Tx(ctx, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, analytics.ForceCustomPlan+"; "+setLongTimeout); err != nil {
			return err
		}
		b := newBlock()
		count, err = take(tx, b)
		if err != nil {
			return err
		}
		return b.enqueue(ctx, tx)
	})
	if err != nil {
		return 0, fmt.Errorf("move %s: %w", table, err)
	}
	if count == 0 {
		return 0, nil
	}
	m.moved(table, count)
	return count, m.Flush(ctx)
}

// move empties the part of a table that meets a condition, in the order of its key.
func (m *mover) move(ctx context.Context, from source, condition string) error {
	width := strings.Count(from.key, ",") + 1
	var after []any // the values of a key, whose types differ from table to table
	for {
		left := condition
		if after != nil {
			left += ` AND (` + from.key + `) > ` + placeholders(1, width)
		}
		rows, _ := m.db.Query(ctx, fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %[1]s LIMIT %[4]d`,
			from.key, from.table, left, RowsPerMove), after...)
		keys, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
		if err != nil || len(keys) == 0 {
			return err
		}
		last := keys[len(keys)-1]
		take := fmt.Sprintf(`DELETE FROM %s WHERE %s AND (%s) <= %s RETURNING %s`,
			from.table, left, from.key, placeholders(len(after)+1, width), from.columns)
		_, err = m.step(ctx, from.table, func(tx pgx.Tx, b *block) (int64, error) {
			rows, _ := tx.Query(ctx, take, append(after, last...)...)
			done, err := from.add(b, rows)
			return done.RowsAffected(), err
		})
		if err != nil {
			return err
		}
		after = last
	}
}

func placeholders(first, n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprint("$", first+i)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

func (b *block) addPackRows(rows pgx.Rows) (pgconn.CommandTag, error) {
	var link analytics.ClickedLink
	var p analytics.Pack
	var firstAt int64
	var data, suspicions pgtype.DriverBytes
	columns := []any{
		&link.Workspace, &link.Key.Domain, &link.Key.Code, &link.Campaign, &link.Tags, &link.ExternalID,
		&firstAt, &data, &suspicions,
	}
	return pgx.ForEachRow(rows, columns, func() error {
		if err := pgstore.DecodePack(&p, firstAt, data, suspicions); err != nil {
			return analytics.Unreadable("pack of "+link.Key.String(), err)
		}
		b.addClicks(&link, &p.Dictionary, p.Clicks)
		return nil
	})
}

func (b *block) addLinkDayRows(rows pgx.Rows) (pgconn.CommandTag, error) {
	var link analytics.ClickedLink
	var first int32
	var clicks, bots []pgtype.Int4 // null in a quarter-hour without visits
	var suspected int64
	columns := []any{
		&link.Workspace, &link.Key.Domain, &link.Key.Code, &link.Campaign, &link.Tags,
		&first, &clicks, &bots, &suspected,
	}
	return pgx.ForEachRow(rows, columns, func() error {
		for i := range clicks {
			if clicks[i].Valid {
				total := analytics.Total{Clicks: int64(clicks[i].Int32), Bots: int64(bots[i].Int32)}
				share := min(suspected, total.Clicks) // Postgres has them by day
				suspected -= share
				b.addCount(&link, first+int32(i), total, share)
			}
		}
		return nil
	})
}

func (b *block) addMissRows(rows pgx.Rows) (pgconn.CommandTag, error) {
	var c analytics.MissCell
	var count int64
	return pgx.ForEachRow(rows, []any{&c.Domain, &c.Quarter, &count}, func() error {
		b.addMisses(c, count)
		return nil
	})
}

func (b *block) addRollupRows(rows pgx.Rows) (pgconn.CommandTag, error) {
	var c analytics.Cell
	var seen period.Range
	var data, suspected pgtype.DriverBytes
	columns := []any{&c.Scope, &c.Span, &c.Start, &seen.From, &seen.To, &data, &suspected}
	return pgx.ForEachRow(rows, columns, func() error {
		sum := analytics.NewSummary()
		if err := pgstore.MergeRollup(sum, data, suspected); err != nil {
			return analytics.Unreadable("rollup of "+c.Scope, err)
		}
		sum.Seen = seen
		return b.addRollup(analytics.Cell{Scope: withoutWorkspace(c.Scope), Span: c.Span, Start: c.Start}, sum)
	})
}

package analytics

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/plumbing/problem"
)

// errMoved stops an instance that would count clicks where nobody reads them, or report none.
var errMoved = problem.Unavailable(errors.New("this instance has no --clickhouse-url, and `pipit move-clicks` has been run"),
	"the clicks have moved to ClickHouse, and this instance has no --clickhouse-url")

// rowsPerMove bounds one transaction of a move, and so one insert.
const rowsPerMove = 2000

// MoveHistory takes the clicks that Postgres holds out of it, and adds them to those
// in ClickHouse. The transaction that deletes rows puts them in the outbox, so it
// can be stopped at any point and called again. moved is told of each transaction.
func (s *Store) MoveHistory(ctx context.Context, moved func(table string, rows int64)) error {
	h, ok := s.backend.(*inClickHouse)
	if !ok {
		return errors.New("--clickhouse-url: is required")
	}
	// Nothing changes until ClickHouse has answered.
	if err := h.flush(ctx); err != nil {
		return err
	}
	m := mover{inClickHouse: h, moved: moved}
	if err := s.db.QueryRow(ctx, `UPDATE click_horizon SET moved = true RETURNING day * 86400000::bigint`).Scan(&m.horizon); err != nil {
		return err
	}
	// Whoever takes a lane after this sees the mark, and writes nothing.
	if err := s.passLanes(ctx); err != nil {
		return err
	}
	if err := m.movePacks(ctx); err != nil {
		return err
	}
	// Stats carry a note while rollups are left, so those go last.
	for _, from := range []source{
		{"link_days", `code, domain_id, day, slot`, `workspace_id, domain_id, code, campaign, tags,
			array_lower(clicks_by_quarter, 1), clicks_by_quarter, bots_by_quarter`, (*block).addLinkDayRows},
		{"domain_misses", `domain_id, quarter, lane`, `domain_id, quarter, misses`, (*block).addMissRows},
		{"click_rollups", `scope, span, start, lane`, `scope, span, start, first_at, last_at + 1, summary`, (*block).addRollupRows},
	} {
		if err := m.move(ctx, from, `true`); err != nil {
			return err
		}
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `TRUNCATE link_days, domain_misses, click_rollups`) // empty by now; this frees their space
		return err
	})
}

type mover struct {
	*inClickHouse
	horizon int64
	moved   func(table string, rows int64)
}

// source is a table of Postgres, with its primary key and the columns that add reads.
type source struct {
	table, key, columns string
	add                 func(*block, pgx.Rows) (int64, error)
}

// movePacks goes day by day, so that an insert touches one of ClickHouse's partitions.
func (m *mover) movePacks(ctx context.Context) error {
	days, err := m.partitionsBefore(ctx, endOfTime)
	if err != nil {
		return err
	}
	packs := source{"click_packs", `code, domain_id, first_at, id`, `workspace_id, domain_id, code, campaign, tags, external_id, first_at, pack`, (*block).addPackRows}
	for _, day := range days {
		// ClickHouse has no loose packs: every click is in its link's rollups.
		if err := m.foldDay(ctx, day); err != nil {
			return fmt.Errorf("fold %s: %w", partitionName(day), err)
		}
		if start := int64(day) * dayMillis; start >= m.horizon {
			if err := m.move(ctx, packs, fmt.Sprintf(`first_at >= %d AND first_at < %d`, start, start+dayMillis)); err != nil {
				return err
			}
		}
		if err := m.dropPartition(ctx, day); err != nil {
			return fmt.Errorf("drop %s: %w", partitionName(day), err)
		}
	}
	return nil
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
		rows, _ := m.db.Query(ctx, fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %[1]s LIMIT %[4]d`, from.key, from.table, left, rowsPerMove), after...)
		keys, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
		if err != nil || len(keys) == 0 {
			return err
		}
		last := keys[len(keys)-1]
		var count int64
		err = m.db.Tx(ctx, func(tx pgx.Tx) (err error) {
			if _, err := tx.Exec(ctx, planAfresh+"; "+patient); err != nil {
				return err
			}
			rows, _ := tx.Query(ctx, fmt.Sprintf(`DELETE FROM %s WHERE %s AND (%s) <= %s RETURNING %s`,
				from.table, left, from.key, placeholders(len(after)+1, width), from.columns), append(after, last...)...)
			b := newBlock()
			if count, err = from.add(b, rows); err != nil {
				return err
			}
			return b.post(ctx, tx)
		})
		if err != nil {
			return fmt.Errorf("move %s: %w", from.table, err)
		}
		m.moved(from.table, count)
		if err := m.flush(ctx); err != nil {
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

func (b *block) addPackRows(rows pgx.Rows) (int64, error) {
	var link clickedLink
	var p pack
	var firstAt int64
	var data pgtype.DriverBytes
	done, err := pgx.ForEachRow(rows, []any{&link.workspace, &link.key.Domain, &link.key.Code, &link.campaign, &link.tags, &link.externalID, &firstAt, &data}, func() error {
		if err := p.decode(data, firstAt); err != nil {
			return unreadable("pack of "+link.key.String(), err)
		}
		b.addClicks(&link, &p.dictionary, p.clicks)
		return nil
	})
	return done.RowsAffected(), err
}

func (b *block) addLinkDayRows(rows pgx.Rows) (int64, error) {
	var link clickedLink
	var first int32
	var clicks, bots []pgtype.Int4 // null in a quarter-hour without visits
	done, err := pgx.ForEachRow(rows, []any{&link.workspace, &link.key.Domain, &link.key.Code, &link.campaign, &link.tags, &first, &clicks, &bots}, func() error {
		for i := range clicks {
			if clicks[i].Valid {
				b.addCount(&link, first+int32(i), Total{int64(clicks[i].Int32), int64(bots[i].Int32)})
			}
		}
		return nil
	})
	return done.RowsAffected(), err
}

func (b *block) addMissRows(rows pgx.Rows) (int64, error) {
	var c missCell
	var count int64
	done, err := pgx.ForEachRow(rows, []any{&c.domain, &c.quarter, &count}, func() error {
		b.addMisses(c, count)
		return nil
	})
	return done.RowsAffected(), err
}

func (b *block) addRollupRows(rows pgx.Rows) (int64, error) {
	var c cell
	var seen period
	var data pgtype.DriverBytes
	done, err := pgx.ForEachRow(rows, []any{&c.scope, &c.span, &c.start, &seen.from, &seen.to, &data}, func() error {
		sum := newSummary()
		if err := sum.absorb(data); err != nil {
			return unreadable("rollup of "+c.scope, err)
		}
		sum.seen = seen
		return b.addRollup(cell{withoutWorkspace(c.scope), c.span, c.start}, sum)
	})
	return done.RowsAffected(), err
}

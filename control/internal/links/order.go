package links

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// No one index has all of a workspace's links by age. A read in order merges those that have a part each.

// Order is an order of positions.
type Order string

// The orders of positions.
const (
	NewestFirst Order = " DESC"
	OldestFirst Order = " ASC"
)

// Compare is negative if p comes before q in the order.
func (o Order) Compare(p, q Position) int {
	if o == NewestFirst {
		return q.Compare(p)
	}
	return p.Compare(q)
}

// Start returns a position that comes just before all links of a time.
func (o Order) Start(at time.Time) Position {
	if o == NewestFirst {
		at = at.Add(time.Microsecond)
	}
	return Position{At: at}
}

// DecodePosition reads a caller's cursor, and refuses one that the database could not take. An empty one gives start.
func DecodePosition(cursor string, start Position) (Position, error) {
	p, err := page.Decode(cursor, start)
	return p, cmp.Or(err, problem.CheckText("cursor", p.Code, linkkey.MaxCodeRunes),
		problem.CheckRange("cursor", int64(p.Domain), 0, math.MaxInt32))
}

func (o Order) columns() string {
	return `l.created_at` + string(o) + `, l.code` + string(o) + `, l.domain_id` + string(o)
}

// part is those of the selected links that one index has in order.
type part struct {
	from     string
	byMoment bool
}

func (p part) order(o Order) string {
	if p.byMoment {
		return ` ORDER BY ` + momentOf("l.created_at") + string(o) + `, ` + o.columns()
	}
	return ` ORDER BY ` + o.columns()
}

func (s Selection) parts(ctx context.Context, db *postgres.DB) ([]part, error) {
	whole := ` FROM links l` + s.sql
	if !s.byAge {
		return []part{{from: whole}}, nil
	}
	compact, err := db.Migrated(ctx, CompactMigration)
	// A campaign has no deleted link. Not saying so keeps the planner off the indexes of the whole workspace.
	living := whole
	if !s.ofCampaign {
		living += ` AND NOT l.deleted`
	}
	switch {
	case !compact && s.deleted:
		return []part{{from: whole}}, err
	case !compact:
		return []part{{from: living}}, err
	}
	parts := []part{
		{from: living + ` AND l.clocked` + s.moments, byMoment: true},
		{from: living + ` AND l.clocked IS NULL`},
	}
	if s.deleted {
		parts = append(parts, part{from: whole + ` AND l.deleted`})
	}
	return parts, nil
}

// first returns the query for some columns, among them those of a position, of the first links in an order.
func (s Selection) first(ctx context.Context, db *postgres.DB, columns string, o Order, limit int) (string, error) {
	parts, err := s.parts(ctx, db)
	rest := ` LIMIT ` + strconv.Itoa(limit)
	queries := column(parts, func(p part) string { return `(SELECT ` + columns + p.from + p.order(o) + rest + `)` })
	return `SELECT * FROM (` + strings.Join(queries, ` UNION ALL `) + `) l ORDER BY ` + o.columns() + rest, err
}

// readRows runs a query that has the selection's arguments. Where an index has the order, the planner must take it:
// it would else sort all of the rows whenever their statistics are behind, as after a large job.
func readRows[T any](
	ctx context.Context, db *postgres.DB, s Selection, sql string, scan pgx.RowToFunc[T],
) (found []T, err error) {
	var batch pgx.Batch
	batch.Queue(`SELECT set_config('enable_sort', $1, true), set_config('plan_cache_mode', 'force_custom_plan', true)`,
		strconv.FormatBool(!s.inOrder))
	batch.Queue(sql, s.args...).Query(func(rows pgx.Rows) error {
		found, err = pgx.CollectRows(rows, scan)
		return err
	})
	err = db.SendBatch(ctx, &batch).Close()
	return found, err
}

func firstRows[T any](
	ctx context.Context, db *postgres.DB, s Selection, columns string, o Order, limit int, scan pgx.RowToFunc[T],
) ([]T, error) {
	sql, err := s.first(ctx, db, columns, o, limit)
	if err != nil {
		return nil, err
	}
	return readRows(ctx, db, s, sql, scan)
}

// Links reads the first of the selected links in an order.
func (s Selection) Links(ctx context.Context, db *postgres.DB, o Order, limit int) ([]*Link, error) {
	links, err := firstRows(ctx, db, s, columns, o, limit, scanLink)
	if err != nil {
		return nil, err
	}
	return links, loadBodies(ctx, db, links)
}

const positionColumns = `l.created_at, l.code, l.domain_id`

// Positions is Links for a caller that needs no more than where they are.
func (s Selection) Positions(ctx context.Context, db *postgres.DB, o Order, limit int) ([]Position, error) {
	return firstRows(ctx, db, s, positionColumns, o, limit, pgx.RowToStructByPos[Position])
}

// Member is what a list of recipients needs of a link.
type Member struct {
	CreatedAt time.Time
	linkkey.Key
	Spelling, ExternalID string
	StartsAt             *time.Time
	Imported             int64 // clicks that it had elsewhere
}

// Position returns the link's position.
func (m Member) Position() Position { return Position{m.CreatedAt, m.Code, m.Domain} }

// Members is Links for a caller that needs no more than that.
func (s Selection) Members(ctx context.Context, db *postgres.DB, o Order, limit int) ([]Member, error) {
	const columns = `l.created_at, l.domain_id, l.code, coalesce(l.spelling, '') AS spelling,
		coalesce(l.external_id, '') AS external_id, l.starts_at, coalesce(l.imported, 0) AS imported`
	return firstRows(ctx, db, s, columns, o, limit, pgx.RowToStructByPos[Member])
}

// Horizon returns a position through which there are at least n of the selected links, and at most a few times
// as many. It is nil if there are no more than that in all.
func (s Selection) Horizon(ctx context.Context, db *postgres.DB, o Order, n int) (*Position, error) {
	parts, err := s.parts(ctx, db)
	if err != nil {
		return nil, err
	}
	var ends []Position
	for _, p := range parts {
		order := p.order(o)
		if p.byMoment {
			order = ` ORDER BY ` + momentOf("l.created_at") + string(o)
		}
		sql := `SELECT ` + positionColumns + p.from + order + ` LIMIT 1 OFFSET ` + strconv.Itoa(n)
		found, err := readRows(ctx, db, s, sql, pgx.RowToStructByPos[Position])
		if err != nil {
			return nil, err
		}
		for _, end := range found {
			if p.byMoment { // whose links are in no order, so all of them count
				end = Position{At: end.At.Truncate(momentLength)}
				if o == OldestFirst {
					end.At = end.At.Add(momentLength)
				}
			}
			ends = append(ends, end)
		}
	}
	if len(ends) == 0 {
		return nil, nil
	}
	return new(slices.MinFunc(ends, o.Compare)), nil
}

// Count reads all of the selected links.
func (s Selection) Count(ctx context.Context, db *postgres.DB) (int64, error) {
	parts, err := s.parts(ctx, db)
	if err != nil {
		return 0, err
	}
	counts := column(parts, func(p part) string { return `(SELECT count(*)` + p.from + `)` })
	return postgres.Value[int64](ctx, db, `SELECT `+strings.Join(counts, ` + `), s.arguments()...)
}

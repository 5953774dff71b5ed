package links

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Selection is a WHERE clause over links l. Adding to one leaves the original as it was.
type Selection struct {
	sql  string
	args []any
}

// And adds a condition, in which each ? stands for the next argument.
func (s Selection) And(condition string, args ...any) Selection {
	for i := range args {
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(s.args)+i+1), 1)
	}
	return Selection{cmp.Or(s.sql, " WHERE true") + " AND " + condition, slices.Concat(s.args, args)}
}

// AndIfSet adds a condition unless its value is empty.
func (s Selection) AndIfSet(condition, value string) Selection {
	if value == "" {
		return s
	}
	return s.And(condition, value)
}

// Beyond keeps the links whose position compares so with p.
func (s Selection) Beyond(operator string, p Position) Selection {
	return s.And(`l.created_at `+operator[:1]+`= ? AND (l.created_at, l.code, l.domain_id) `+operator+` (?, ?, ?)`,
		p.At, p.At, p.Code, p.Domain)
}

// arguments has Postgres plan the query for its values, since the best index depends on them.
func (s Selection) arguments() []any {
	return append([]any{pgx.QueryExecModeCacheDescribe}, s.args...)
}

// The orders of positions.
const (
	NewestFirst = ` ORDER BY l.created_at DESC, l.code DESC, l.domain_id DESC`
	OldestFirst = ` ORDER BY l.created_at, l.code, l.domain_id`
)

// Len returns how many arguments the selection has.
func (s Selection) Len() int { return len(s.args) }

// Links reads the first of the selected links in an order.
func (s Selection) Links(ctx context.Context, db postgres.Querier, order string, limit int) ([]*Link, error) {
	return query(ctx, db, ` FROM links l`+s.sql+order+` LIMIT `+strconv.Itoa(limit), s.arguments()...)
}

// All reads the selected links, in no order.
func (s Selection) All(ctx context.Context, db postgres.Querier) ([]*Link, error) {
	return query(ctx, db, ` FROM links l`+s.sql, s.arguments()...)
}

// Among reads the selected links that are among the keys.
func (s Selection) Among(ctx context.Context, db postgres.Querier, keys []linkkey.Key) ([]*Link, error) {
	codes, domains := linkkey.Columns(keys)
	codesAt, domainsAt := "$"+strconv.Itoa(s.Len()+1), "$"+strconv.Itoa(s.Len()+2)
	narrow := postgres.DialectOf(db).Narrow("code", codesAt)
	return query(ctx, db, ` FROM unnest(`+codesAt+`::text[], `+domainsAt+`::integer[]) AS k(code, domain_id),
		LATERAL (SELECT * FROM links WHERE code = k.code AND domain_id = k.domain_id`+narrow+`) l`+s.sql,
		append(s.arguments(), codes, domains)...)
}

// Positions reads no more than where the selected links are. rest is all that follows the conditions.
func (s Selection) Positions(ctx context.Context, db postgres.Querier, rest string) ([]Position, error) {
	rows, _ := db.Query(ctx, `SELECT l.created_at, l.code, l.domain_id FROM links l`+s.sql+rest, s.arguments()...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Position])
}

package links

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Selection is a WHERE clause over links l. Adding to one leaves the original as it was.
type Selection struct {
	sql     string
	args    []any
	moments string // its bounds in time, in the terms of the indexes by moment
	// Of ByAge, WithDeleted and InOrder.
	byAge, ofCampaign, deleted, inOrder bool
}

// ByAge selects a workspace's links that are not deleted, or one campaign's, through the indexes that have them in
// order. A zero Selection needs a condition that some index serves.
func ByAge(workspace int32, campaign string) Selection {
	s := Selection{byAge: true, ofCampaign: campaign != "", inOrder: true}
	return s.And(`l.workspace_id = ?`, workspace).AndIfSet(`l.campaign = ?`, campaign)
}

// InOrder selects those of a workspace's links that an index by workspace and created_at is confined to.
func InOrder(workspace int32, predicate string) Selection {
	return Selection{inOrder: true}.And(`l.workspace_id = ?`, workspace).And(predicate)
}

// WithDeleted adds the deleted links to a selection of ByAge.
func (s Selection) WithDeleted() Selection {
	s.deleted = true
	return s
}

// Living leaves out deleted links, in words that lead the planner to no index.
func (s Selection) Living() Selection { return s.And(`l.deleted IS NOT TRUE`) }

// And adds a condition, in which each ? stands for the next argument.
func (s Selection) And(condition string, args ...any) Selection {
	for i := range args {
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(s.args)+i+1), 1)
	}
	s.sql, s.args = cmp.Or(s.sql, " WHERE true")+" AND "+condition, slices.Concat(s.args, args)
	return s
}

// AndIfSet adds a condition unless its value is empty.
func (s Selection) AndIfSet(condition, value string) Selection {
	if value == "" {
		return s
	}
	return s.And(condition, value)
}

// AndExternalID keeps the links that have an external ID, which it finds by index.
func (s Selection) AndExternalID(id string) Selection {
	return s.And(`l.external_id = ? AND hashtext(l.external_id) = hashtext(?)`, id, id)
}

// momentLength and momentOf must be as the indexes by moment have them.
const momentLength = 4 * time.Millisecond

func momentOf(at string) string { return `date_bin('4 ms', ` + at + `, '2000-01-01Z')` }

// Beyond keeps the links whose position compares so with p.
func (s Selection) Beyond(operator string, p Position) Selection {
	at := "$" + strconv.Itoa(len(s.args)+1) + "::timestamptz"
	s.moments += ` AND ` + momentOf("l.created_at") + operator[:1] + `= ` + momentOf(at)
	return s.And(`l.created_at `+operator[:1]+`= ? AND (l.created_at, l.code, l.domain_id) `+operator+` (?, ?, ?)`,
		p.At, p.At, p.Code, p.Domain)
}

// arguments has Postgres plan the query for its values, since the best index depends on them.
func (s Selection) arguments() []any {
	return append([]any{pgx.QueryExecModeCacheDescribe}, s.args...)
}

// After keeps the links that come after p in an order.
func (s Selection) After(o Order, p Position) Selection {
	if o == NewestFirst {
		return s.Beyond("<", p)
	}
	return s.Beyond(">", p)
}

// Through keeps the links that After leaves out.
func (s Selection) Through(o Order, p Position) Selection {
	if o == NewestFirst {
		return s.Beyond(">=", p)
	}
	return s.Beyond("<=", p)
}

// Exceeds reports whether more than n links are selected. It is not for a selection of ByAge.
func (s Selection) Exceeds(ctx context.Context, db postgres.Querier, n int) (bool, error) {
	sql := `SELECT count(*) > 0 FROM (SELECT 1 FROM links l` + s.sql + ` LIMIT 1 OFFSET ` + strconv.Itoa(n) + `) l`
	return postgres.Value[bool](ctx, db, sql, s.arguments()...)
}

// All reads the selected links, in no order. It is not for a selection of ByAge.
func (s Selection) All(ctx context.Context, db postgres.Querier) ([]*Link, error) {
	return query(ctx, db, ` FROM links l`+s.sql, s.arguments()...)
}

// Among reads the links among the keys that meet the conditions, deleted or not.
func (s Selection) Among(ctx context.Context, db postgres.Querier, keys []linkkey.Key) ([]*Link, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	codes, domains := linkkey.Columns(keys)
	codesAt, domainsAt := "$"+strconv.Itoa(len(s.args)+1), "$"+strconv.Itoa(len(s.args)+2)
	narrow := postgres.DialectOf(db).Narrow("code", codesAt)
	return query(ctx, db, ` FROM unnest(`+codesAt+`::text[], `+domainsAt+`::integer[]) AS k(code, domain_id),
		LATERAL (SELECT * FROM links WHERE code = k.code AND domain_id = k.domain_id`+narrow+`) l`+s.sql,
		append(s.arguments(), codes, domains)...)
}

package conversions

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Answers reports whether conversions have the dimensions by which a query filters: a click ID holds only the rule
// and the channel.
func Answers(q analytics.Query) bool {
	for dimension, value := range q.Filters {
		if value != "" && dimension != "rule" && dimension != "channel" {
			return false
		}
	}
	return true
}

func rangeOf(q analytics.Query) period.Range {
	r := period.Range{From: period.Millis(q.From), To: period.EndOfTime}
	if !q.To.IsZero() {
		r.To = period.Millis(q.To)
	}
	return r
}

// labelled returns the conditions on a query's labels, which suit both tables, and their arguments.
func labelled(q analytics.Query) (string, pgx.NamedArgs) {
	sql := and(q.Domain != 0, `domain_id = @domain`) +
		and(q.Campaign != "", `campaign = @campaign AND campaign <> ''`) + // the second part admits its index
		and(q.Tag != "", `@tag = ANY(tags)`) +
		and(q.Filters["rule"] != "", `rule = @rule`) +
		and(q.Filters["channel"] != "", `channel = @channel`)
	return sql, pgx.NamedArgs{
		"workspace": q.Workspace, "domain": q.Domain, "campaign": q.Campaign, "tag": q.Tag,
		"rule": storable(q.Filters["rule"]), "channel": storable(q.Filters["channel"]),
	}
}

// and continues a WHERE clause with a condition, if that applies.
func and(applies bool, condition string) string {
	if !applies {
		return ``
	}
	return ` AND ` + condition + ` `
}

// storable turns bytes that Postgres would refuse into a character that no stored value has.
func storable(value string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(value, "\x00", "\x01"), "\x01")
}

// singles is the WHERE clause for a query's rows of conversions in a period.
func singles(q analytics.Query, r period.Range) (string, pgx.NamedArgs) {
	sql, args := labelled(q)
	sql += ` AND at >= @from AND at < @to `
	args["from"], args["to"] = time.UnixMilli(r.From), time.UnixMilli(r.To)
	if q.Link == nil {
		return ` WHERE workspace_id = @workspace` + sql, args
	}
	args["code"], args["link_domain"] = q.Link.Code, q.Link.Domain
	return ` WHERE code = @code AND domain_id = @link_domain AND workspace_id + 0 = @workspace` + sql, args
}

// cover is a range of time cut into the fewest pieces of which none crosses into another bucket.
type cover struct {
	// Whole days and quarter-hours, which have sums.
	buckets, spans, firsts, ends []int32
	// What is left at the range's two ends, by bucket.
	rest map[period.Range]int
}

// coverOf cuts a range at the starts of buckets. The first bucket has no start, and the last no end.
func coverOf(whole period.Range, starts []time.Time) cover {
	c := cover{rest: map[period.Range]int{}}
	for bucket := range max(1, len(starts)) {
		r := whole
		if bucket > 0 {
			r.From = max(r.From, starts[bucket].UnixMilli())
		}
		if bucket+1 < len(starts) {
			r.To = min(r.To, starts[bucket+1].UnixMilli())
		}
		days, ends := r.Cut(period.Day)
		c.add(bucket, period.QuartersPerDay, days)
		for _, end := range ends {
			quarters, rest := end.Cut(period.Quarter)
			c.add(bucket, 1, quarters)
			for _, r := range rest {
				c.rest[r] = bucket
			}
		}
	}
	return c
}

func (c *cover) add(bucket int, span int32, r period.Range) {
	if !r.Empty() {
		c.buckets, c.spans = append(c.buckets, int32(bucket)), append(c.spans, span)
		c.firsts, c.ends = append(c.firsts, period.QuarterOf(r.From)), append(c.ends, period.QuarterOf(r.To))
	}
}

// part is the conversions that have the same scope, bucket, rule, channel and currency.
type part struct {
	scope, bucket           int
	rule, channel, currency string
	counts
}

// sum visits the parts of a query's conversions. With keys, each of those links is a scope; else the query's is.
func (s *Service) sum(ctx context.Context, q analytics.Query, keys []linkkey.Key, c cover, visit func(*part)) error {
	if !Answers(q) {
		return nil
	}
	scopes := []string{q.RollupName()}
	if keys != nil {
		scopes = make([]string, len(keys))
		for i := range keys {
			scopes[i] = analytics.Scope{Workspace: q.Workspace, Link: &keys[i]}.RollupName()
		}
	}
	db := s.db.Reader(ctx)
	labels, args := labelled(q)
	maps.Copy(args, pgx.NamedArgs{
		"scopes": scopes, "buckets": c.buckets, "spans": c.spans, "firsts": c.firsts, "ends": c.ends,
	})
	rows, _ := db.Query(ctx, `
		SELECT k.n - 1, p.bucket, rule, channel, currency,
			sum(conversions)::bigint, sum(revenue)::bigint, sum(clicks)::bigint
		FROM unnest(@scopes::text[]) WITH ORDINALITY AS k(scope, n),
			unnest(@buckets::integer[], @spans::integer[], @firsts::integer[], @ends::integer[])
				AS p(bucket, span, first, after),
			LATERAL (SELECT * FROM conversion_sums
				WHERE scope = k.scope AND span = p.span AND start >= p.first AND start < p.after`+labels+
		postgres.DialectOf(db).Narrow("scope", "@scopes")+`) s
		GROUP BY 1, 2, 3, 4, 5`, args)
	if err := eachPart(rows, visit); err != nil {
		return err
	}
	for r, bucket := range c.rest {
		if err := s.sumSingles(ctx, q, keys, r, func(p *part) { p.bucket = bucket; visit(p) }); err != nil {
			return err
		}
	}
	return nil
}

// What a row of conversions adds to each count.
const (
	countedRow = `(type <> 'refund')::integer`
	earnedRow  = `CASE type WHEN 'refund' THEN -amount ELSE amount END`
)

// sumSingles is sum for less than a quarter-hour.
func (s *Service) sumSingles(
	ctx context.Context, q analytics.Query, keys []linkkey.Key, r period.Range, visit func(*part),
) error {
	where, args := singles(q, r)
	scope, among := `0`, ``
	if keys != nil {
		args["codes"], args["domains"] = linkkey.Columns(keys)
		scope = `k.n - 1`
		among = ` JOIN unnest(@codes::text[], @domains::integer[]) WITH ORDINALITY AS k(code, domain_id, n)
			USING (code, domain_id)`
	}
	rows, _ := s.db.Reader(ctx).Query(ctx, `
		SELECT (`+scope+`)::integer, 0, rule, channel, currency, sum(`+countedRow+`), sum(`+earnedRow+`)::bigint,
			sum(first_of_click::integer)
		FROM conversions`+among+where+`GROUP BY 1, 3, 4, 5`, args)
	return eachPart(rows, visit)
}

func eachPart(rows pgx.Rows, visit func(*part)) error {
	var p part
	_, err := pgx.ForEachRow(rows, []any{
		&p.scope, &p.bucket, &p.rule, &p.channel, &p.currency, &p.conversions, &p.revenue, &p.clicks,
	}, func() error {
		visit(&p)
		return nil
	})
	return err
}

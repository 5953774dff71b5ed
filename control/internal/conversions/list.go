package conversions

import (
	"context"
	"maps"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Filter narrows a list beyond its query.
type Filter struct {
	ID         string `query:"id" maxLength:"255" doc:"Only the conversion with this ID."`
	Type       string `query:"type" enum:"lead,sale,refund"`
	CustomerID string `query:"customer_id" maxLength:"255"`
}

var errNoDimension = problem.Invalid("filter", "conversions have a rule and a channel, and no other dimension")

type position struct {
	At     time.Time `json:"t"`
	Digest digest    `json:"d"`
}

// List returns a page of a query's conversions, newest first.
func (s *Service) List(
	ctx context.Context, q analytics.Query, filter Filter, request page.Request,
) (list page.Of[Conversion], err error) {
	before, err := page.Decode(request.Cursor, position{At: time.UnixMilli(rangeOf(q).To)})
	if err != nil {
		return list, err
	}
	if !Answers(q) {
		return list, errNoDimension
	}
	where, args := singles(q, rangeOf(q))
	maps.Copy(args, pgx.NamedArgs{
		"at": before.At, "before": before.Digest, "limit": request.Limit + 1,
		"digest": s.digestOf(q.Workspace, filter.ID), "type": filter.Type, "customer_id": filter.CustomerID,
	})
	where += and(filter.ID != "", `digest = @digest`) +
		and(filter.Type != "", `type = @type`) +
		and(filter.CustomerID != "", `customer_id = @customer_id`)
	if err := problem.CheckText("customer_id", filter.CustomerID, 255); err != nil {
		return list, err
	}
	db := s.db.Reader(ctx)
	// Planned for its values, since the best index depends on them.
	rows, err := readRows(ctx, db, where+`AND at <= @at AND (at, digest) < (@at, @before)
		ORDER BY at DESC, digest DESC LIMIT @limit`, pgx.QueryExecModeCacheDescribe, args)
	if err != nil {
		return list, err
	}
	cut := page.Cut(rows, request.Limit, func(r *row) position { return position{r.at.UTC(), r.digest} })
	list.NextCursor = cut.NextCursor
	list.Items, err = s.describe(ctx, db, linkSet{}, cut.Items)
	return list, err
}

// maxRanked bounds the one report that reads every conversion of its range.
const maxRanked = 1_000_000

// Rank returns the links with the most conversions, or the most revenue. That needs a currency if there are several.
func (s *Service) Rank(
	ctx context.Context, q analytics.Query, byRevenue bool, currency string, limit int,
) ([]linkkey.Key, error) {
	if !Answers(q) {
		return nil, errNoDimension
	}
	sum, err := s.Summarise(ctx, q, nil)
	if err != nil {
		return nil, err
	}
	if sum.Conversions > maxRanked {
		return nil, problem.Invalid("by", "ranks up to %s conversions, and these are %s; choose a shorter range",
			humanize.Comma(maxRanked), humanize.Comma(sum.Conversions))
	}
	if byRevenue && currency == "" && len(sum.Revenue) > 0 {
		if len(sum.Revenue) > 1 {
			return nil, problem.Invalid("currency", "is required, since the revenue is in several: %s", sum.Revenue)
		}
		currency = sum.Revenue[0].Currency
	}
	where, args := singles(q, rangeOf(q))
	args["currency"], args["limit"] = currency, limit
	measure := `sum(` + countedRow + `)`
	if byRevenue {
		where, measure = where+`AND currency = @currency `, `sum(`+earnedRow+`)`
	}
	return postgres.Rows[linkkey.Key](ctx, s.db.Reader(ctx), `SELECT domain_id, code FROM conversions`+where+`
		GROUP BY code, domain_id HAVING `+measure+` > 0
		ORDER BY `+measure+` DESC, code, domain_id LIMIT @limit`, args)
}

package pgstore

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
)

// maxCounted bounds the memory for links whose single clicks are counted.
const maxCounted = 2_000_000

// Top implements analytics.Store.
func (s *Store) Top(ctx context.Context, q *analytics.Question, limit int) (top []analytics.TopLink, err error) {
	err = s.answer(ctx, q, func(ctx context.Context, selected *selection) (err error) {
		r := ranking{selection: selected, limit: limit}
		top, err = r.top(ctx)
		return err
	})
	return top, err
}

type ranking struct {
	*selection
	limit int
	whole period.Range
	ends  []period.Range
}

func (r *ranking) top(ctx context.Context) (top []analytics.TopLink, err error) {
	if r.Filtered() {
		if err := r.needSingleClicks(ctx); err != nil {
			return nil, err
		}
		r.ends = []period.Range{r.Range}
		return r.rank(ctx, nil)
	}
	r.whole, r.ends, err = r.split(ctx)
	if err != nil {
		return nil, err
	}
	if r.Link != nil {
		return r.rank(ctx, nil)
	}
	candidates, err := r.candidates(ctx)
	if err != nil {
		return nil, err
	}
	return r.rank(ctx, candidates)
}

// rank returns the best of the links with some links' codes by their exact counts,
// or of all if links is nil.
func (r *ranking) rank(ctx context.Context, links []linkkey.Key) ([]analytics.TopLink, error) {
	if links != nil && len(links) == 0 {
		return []analytics.TopLink{}, nil
	}
	singles, err := r.countEnds(ctx, links)
	if err != nil || r.whole.Empty() {
		slices.SortFunc(singles, analytics.CompareTop)
		return singles[:min(len(singles), r.limit)], err
	}
	keys, clicks, bots := make([]linkkey.Key, len(singles)), make([]int64, len(singles)), make([]int64, len(singles))
	for i, link := range singles {
		keys[i], clicks[i], bots[i] = link.Key, link.Clicks, link.Bots
	}
	args := r.args(r.whole)
	args["single_codes"], args["single_domains"] = linkkey.Columns(keys)
	args["single_clicks"], args["single_bots"], args["limit"] = clicks, bots, r.limit

	days := `link_days WHERE` + r.Where() + duringDays
	if links != nil {
		args["codes"] = codesOf(links)
		days = withCodes(`link_days`, r.Labels()+duringDays)
	}
	rows, _ := r.tx.Query(ctx, `
		SELECT code COLLATE "C", domain_id, sum(clicks)::bigint, sum(bots)::bigint FROM (
			SELECT code, domain_id, `+withinRange("clicks")+`, `+withinRange("bots")+` FROM `+days+`
			UNION ALL
			SELECT code, domain_id, `+earlyCounts+` FROM `+r.early(links != nil)+`
			UNION ALL
			SELECT * FROM unnest(@single_codes::text[], @single_domains::integer[],
				@single_clicks::bigint[], @single_bots::bigint[])
		) counts GROUP BY 1, 2 HAVING sum(clicks) + sum(bots) > 0 ORDER BY 3 DESC, 4 DESC, 1, 2 LIMIT @limit`, args)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (link analytics.TopLink, err error) {
		err = row.Scan(&link.Key.Code, &link.Key.Domain, &link.Clicks, &link.Bots)
		return link, err
	})
}

// withinRange is the part of a count of link_days that lies in the range.
func withinRange(count string) string {
	quarters := count + `_by_quarter`
	return `CASE WHEN array_lower(` + quarters + `, 1) >= @from_quarter
		AND array_upper(` + quarters + `, 1) < @to_quarter THEN ` + count + `
		ELSE (SELECT coalesce(sum(n), 0) FROM unnest(` + quarters + `[@from_quarter : @to_quarter - 1]) n)
			END AS ` + count
}

// countEnds counts single clicks where whole quarter-hours will not do.
func (r *ranking) countEnds(ctx context.Context, links []linkkey.Key) ([]analytics.TopLink, error) {
	totals := map[linkkey.Key]analytics.Total{}
	add := func(p *packRow) error {
		totals[p.key] = totals[p.key].Plus(analytics.TotalOf(p.Clicks))
		if len(totals) > maxCounted {
			return problem.Invalid("from",
				"top links with a filter are counted from single clicks, of at most %d links; "+
					"choose a shorter range, a campaign or a tag", maxCounted)
		}
		return nil
	}
	for _, end := range r.ends {
		if err := r.scan(ctx, end, links, add); err != nil {
			return nil, err
		}
	}
	counted := make([]analytics.TopLink, 0, len(totals))
	for key, total := range totals {
		counted = append(counted, analytics.TopLink{Key: key, Clicks: total.Clicks, Bots: total.Bots})
	}
	return counted, nil
}

package pgstore

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// maxCandidates is where reading every row becomes cheaper than looking links up.
const maxCandidates = 20_000

// Top implements analytics.Store.
func (s *Store) Top(ctx context.Context, q *analytics.Question, limit int) (top []analytics.TopLink, err error) {
	err = s.answer(ctx, q, func(tx pgx.Tx) (err error) {
		r := ranking{Question: q, tx: tx, limit: limit}
		top, err = r.top(ctx)
		return err
	})
	return top, err
}

type ranking struct {
	*analytics.Question
	tx    pgx.Tx
	limit int
	whole period.Range
	ends  []period.Range
}

// top is the threshold algorithm. The exact counts of some likely links give a
// floor for the last rank. A link that reaches the floor with n rows has one
// with at least floor/n clicks, and the index of tiers finds those.
func (r *ranking) top(ctx context.Context) (top []analytics.TopLink, err error) {
	if len(r.Conditions) > 0 {
		if err := needSingleClicks(ctx, r.tx, r.Question); err != nil {
			return nil, err
		}
		r.ends = []period.Range{r.Range}
		return r.rank(ctx, nil)
	}
	r.whole, r.ends, err = split(ctx, r.tx, r.Question)
	if err != nil {
		return nil, err
	}
	if r.Link != nil || postgres.DialectOf(r.tx).Sharded { // Citus cannot limit a subquery for each day
		return r.rank(ctx, nil)
	}

	// One entry for each day and lane in use. A link has at most that many rows,
	// besides those from a change of labels, which are in the highest tier.
	args := r.Args(r.Range)
	args["scope"], args["likely"], args["most"] = r.RollupName(), 2*r.limit, maxCandidates+1
	var days []int32
	if err := r.tx.QueryRow(ctx, `SELECT ARRAY(SELECT start / 96 FROM click_rollups
		WHERE scope = @scope AND span = 96 AND start >= @from_day * 96 AND start < @to_day * 96
			ORDER BY start)`, args).Scan(&days); err != nil {
		return nil, err
	}
	rowsPerLink := int64(len(days))
	args["days"] = slices.Compact(days)
	eachDay := `unnest(@days::integer[]) AS t(day), LATERAL (
		SELECT code, domain_id, clicks FROM link_days WHERE` + r.Where() + `AND day = t.day `

	likely, err := queryKeys(ctx, r.tx, `SELECT code, domain_id FROM `+eachDay+`
		AND tier < 64 ORDER BY tier DESC LIMIT 2 * @likely) d
		GROUP BY code, domain_id ORDER BY sum(clicks) DESC LIMIT @likely`, args)
	if err != nil {
		return nil, err
	}
	top, err = r.rank(ctx, likely)
	if err != nil {
		return nil, err
	}
	if len(top) < r.limit || top[r.limit-1].Clicks <= rowsPerLink {
		return r.rank(ctx, nil)
	}
	args["threshold"] = (top[r.limit-1].Clicks + rowsPerLink - 1) / rowsPerLink
	candidates, err := queryKeys(ctx, r.tx, `SELECT DISTINCT code, domain_id FROM `+eachDay+`
		AND tier >= click_tier(@threshold) AND (clicks >= @threshold OR tier = 64) OFFSET 0) d LIMIT @most`, args)
	if err != nil {
		return nil, err
	}
	if len(candidates) > maxCandidates {
		candidates = nil
	}
	return r.rank(ctx, candidates)
}

// rank returns the best of some links by their exact counts, or of all if links is nil.
func (r *ranking) rank(ctx context.Context, links []linkkey.Key) ([]analytics.TopLink, error) {
	singles, err := r.countEnds(ctx, links)
	if err != nil || r.whole.Empty() {
		slices.SortFunc(singles, analytics.CompareTop)
		return singles[:min(len(singles), r.limit)], err
	}
	keys, clicks, bots := make([]linkkey.Key, len(singles)), make([]int64, len(singles)), make([]int64, len(singles))
	for i, link := range singles {
		keys[i], clicks[i], bots[i] = link.Key, link.Clicks, link.Bots
	}
	args := r.Args(r.whole)
	args["single_codes"], args["single_domains"] = linkkey.Columns(keys)
	args["single_clicks"], args["single_bots"], args["limit"] = clicks, bots, r.limit

	const during = `AND day >= @from_day AND day < @to_day`
	source := `link_days d WHERE` + r.Where() + during
	if links != nil {
		args["codes"], args["domains"] = linkkey.Columns(links)
		source = eachLink(r.tx, `link_days`, r.Labels()+during) + ` d`
	}
	rows, _ := r.tx.Query(ctx, `
		SELECT code COLLATE "C", domain_id, sum(clicks)::bigint, sum(bots)::bigint FROM (
			SELECT d.code, d.domain_id, `+withinRange("clicks")+`, `+withinRange("bots")+` FROM `+source+`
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
	quarters := `d.` + count + `_by_quarter`
	return `CASE WHEN array_lower(` + quarters + `, 1) >= @from_quarter
		AND array_upper(` + quarters + `, 1) < @to_quarter THEN d.` + count + `
		ELSE (SELECT coalesce(sum(n), 0) FROM unnest(` + quarters + `[@from_quarter : @to_quarter - 1]) n) END AS ` + count
}

// countEnds counts single clicks where whole quarter-hours will not do.
func (r *ranking) countEnds(ctx context.Context, links []linkkey.Key) ([]analytics.TopLink, error) {
	totals := map[linkkey.Key]analytics.Total{}
	add := func(p *packRow) { totals[p.key] = totals[p.key].Plus(analytics.TotalOf(p.Clicks)) }
	for _, end := range r.ends {
		if err := scan(ctx, r.tx, r.Question, end, links, add); err != nil {
			return nil, err
		}
	}
	counted := make([]analytics.TopLink, 0, len(totals))
	for key, total := range totals {
		counted = append(counted, analytics.TopLink{Key: key, Clicks: total.Clicks, Bots: total.Bots})
	}
	return counted, nil
}

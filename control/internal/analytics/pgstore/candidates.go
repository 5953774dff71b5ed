package pgstore

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// maxCandidates is where reading every row becomes cheaper than looking links up.
const maxCandidates = 20_000

// search finds the links that may be among the top ones.
type search struct {
	*ranking
	values pgx.NamedArgs
	// A link has at most this many rows of link_days, besides those from a change of labels, which are in tier 64.
	rowsPerLink int64
}

// candidates is the threshold algorithm. The exact counts of some likely links give a floor for the last rank,
// and indexes find the links that could reach it. It returns nil if those are too many.
func (r *ranking) candidates(ctx context.Context) ([]linkkey.Key, error) {
	s, err := r.newSearch(ctx)
	if err != nil {
		return nil, err
	}
	likely, err := s.likely(ctx)
	if err != nil {
		return nil, err
	}
	top, err := r.rank(ctx, likely)
	if err != nil {
		return nil, err
	}
	var floor int64
	if len(top) == r.limit {
		floor = top[r.limit-1].Clicks
	}
	found := likely
	for _, find := range [...]func(context.Context, int64) ([]linkkey.Key, error){s.busy, s.repeated, s.single} {
		more, err := find(ctx, floor)
		if err != nil || len(more) > maxCandidates {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func (r *ranking) newSearch(ctx context.Context) (*search, error) {
	// The range as it is counted, which holds the early clicks that have lost their exact times.
	counted := period.Range{From: period.EndOfTime}
	for _, p := range append(r.ends, r.whole) {
		if !p.Empty() {
			counted = period.Range{From: min(counted.From, p.From), To: max(counted.To, p.To)}
		}
	}
	args := r.args(counted)
	args["scope"], args["limit"], args["most"] = r.RollupName(), r.limit, maxCandidates+1
	var days []int32 // one entry for each day and lane in use
	err := r.tx.QueryRow(ctx, `SELECT ARRAY(SELECT start / 96 FROM click_rollups
		WHERE scope = @scope AND span = 96 AND start >= @from_day * 96 AND start < @to_day * 96
			ORDER BY start)`, args).Scan(&days)
	rowsPerLink := max(int64(len(days)), 1)
	args["days"] = slices.Compact(days)
	return &search{r, args, rowsPerLink}, err
}

// keys never returns a nil list, which would stand for all links.
func (s *search) keys(ctx context.Context, sql string) ([]linkkey.Key, error) {
	return postgres.Rows[linkkey.Key](ctx, s.tx, sql, s.values)
}

// eachDay opens a subquery on link_days, which Citus cannot run for each day.
func (s *search) eachDay() string {
	return `unnest(@days::integer[]) AS t(day), LATERAL (
		SELECT code, domain_id, clicks FROM link_days WHERE` + s.Where() + `AND day = t.day `
}

// likely returns links with large days, and links with many early clicks.
func (s *search) likely(ctx context.Context) ([]linkkey.Key, error) {
	source := s.eachDay() + `AND tier < 64 ORDER BY tier DESC LIMIT 4 * @limit::integer) d`
	if postgres.DialectOf(s.tx).Sharded {
		source = `link_days WHERE` + s.Where() + duringDays
	}
	busy, err := s.keys(ctx, `SELECT domain_id, code FROM `+source+`
		GROUP BY code, domain_id ORDER BY sum(clicks) DESC LIMIT 2 * @limit::integer`)
	if err != nil {
		return nil, err
	}
	repeated, err := s.keys(ctx, `SELECT domain_id, code FROM `+s.early(false)+`AND nth > 0
		ORDER BY nth DESC LIMIT 16 * @limit::integer`)
	return append(busy, repeated...), err
}

// busy returns the links whose counts could reach the floor with the help of their early clicks. One that does so
// with n rows has a row with an nth of that, and the index of tiers finds those.
func (s *search) busy(ctx context.Context, floor int64) ([]linkkey.Key, error) {
	needed := max(floor-EarlyVisits, 0)
	s.values["needed"], s.values["threshold"] = needed, (needed+s.rowsPerLink-1)/s.rowsPerLink
	if !postgres.DialectOf(s.tx).Sharded {
		links, err := s.keys(ctx, `SELECT domain_id, code FROM `+s.eachDay()+`
			AND tier >= click_tier(@threshold) AND (clicks >= @threshold OR tier = 64) OFFSET 0) d LIMIT @most`)
		if err != nil || len(links) <= maxCandidates || needed <= 1 {
			return links, err
		}
	}
	return s.keys(ctx, `SELECT domain_id, code FROM link_days WHERE`+s.Where()+duringDays+`
		GROUP BY code, domain_id HAVING sum(clicks) >= @needed::bigint LIMIT @most`)
}

// repeated returns the links that could reach the floor with two or more early clicks alone.
// Of n visits, one has a place of n-1 or more.
func (s *search) repeated(ctx context.Context, floor int64) ([]linkkey.Key, error) {
	if floor > EarlyVisits {
		return nil, nil
	}
	s.values["nth"] = floor - 1
	return s.keys(ctx, `SELECT domain_id, code FROM `+s.early(false)+`AND nth > 0 AND nth >= @nth LIMIT @most`)
}

// single returns those of the links with one visit that could be listed. They tie, so they are the lowest keys.
func (s *search) single(ctx context.Context, floor int64) ([]linkkey.Key, error) {
	if floor > 1 {
		return nil, nil
	}
	lowest := func(visitor string) ([]linkkey.Key, error) {
		return s.keys(ctx, `SELECT DISTINCT domain_id, code FROM `+s.early(false)+`AND `+visitor+`
			ORDER BY code, domain_id LIMIT @limit`)
	}
	people, err := lowest(`visitor <> 0`)
	if err != nil || len(people) == s.limit {
		return people, err
	}
	bots, err := lowest(`visitor = 0`)
	return append(people, bots...), err
}

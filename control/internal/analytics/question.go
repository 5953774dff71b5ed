package analytics

import (
	"context"
	"time"

	"pipit/control/internal/analytics/period"
	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// HasMisses is false for a question about links or dimensions, since a miss has neither.
func (q *Question) HasMisses() bool {
	return q.Link == nil && q.Campaign == "" && q.Tag == "" && !q.Filtered()
}

// CheckOwner refuses a question about a link of another workspace.
func (q *Question) CheckOwner(ctx context.Context, db postgres.Querier) error {
	if q.Link == nil {
		return nil
	}
	owner, err := linkdb.Owner(ctx, db, *q.Link)
	if err == nil && (owner == 0 || owner != q.Workspace) {
		return errNoLink
	}
	return err
}

// ClicksAround says whether a rollup has clicks before a moment, and from it on, within its quarter-hour.
type ClicksAround func(scope string, at int64) (before, after bool, err error)

// Split divides the range into whole quarter-hours, which have counts, and the ends, which need single clicks.
func (q *Question) Split(look ClicksAround) (whole period.Range, ends []period.Range, err error) {
	from, err := q.align(look, &q.Range.From, period.RoundDown)
	if err != nil {
		return whole, nil, err
	}
	to, err := q.align(look, &q.Range.To, period.RoundUp)
	whole, ends = period.Range{From: from, To: to}.Cut(period.Quarter)
	return whole, ends, err
}

// align returns an end of the range, moved to a quarter-hour if it passes no
// click on the way; "until now" usually does not. Where it does and the single
// clicks are gone, the question itself is widened.
func (q *Question) align(look ClicksAround, end *int64, outwards func(at, unit int64) int64) (int64, error) {
	at := *end
	if at%period.Quarter == 0 {
		return at, nil
	}
	scope := q.Scope
	scope.Link = nil // its rollups lag, and its workspace's do not
	before, after, err := look(scope.RollupName(), at)
	switch {
	case !before:
		return period.RoundDown(at, period.Quarter), err
	case !after:
		return period.RoundUp(at, period.Quarter), nil
	case at < q.Horizon:
		*end, q.rounded = outwards(at, period.Quarter), true
	}
	return *end, nil
}

// PastRetention is the error for a question that needs single clicks from before the horizon.
func (q *Question) PastRetention() error {
	return problem.Invalid("from",
		"must be %s or later: filters and combined scopes need single clicks, "+
			"and earlier ones are past --click-retention", time.UnixMilli(q.Horizon).UTC().Format(time.RFC3339))
}

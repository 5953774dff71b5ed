package analytics

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// A new partition is empty and then huge, so a kept plan would soon be wrong.
const planAfresh = `SET LOCAL plan_cache_mode = force_custom_plan`

// The lock comes before the snapshot, since a dropped partition vanishes from old snapshots too.
const beginRead = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ` + planAfresh + `; LOCK TABLE ONLY click_packs IN ACCESS SHARE MODE`

// answer runs work in one snapshot, in which each click is either loose or folded.
func (s *Store) answer(ctx context.Context, q *question, work func(pgx.Tx) error) error {
	ctx = postgres.As(ctx, postgres.Reports)
	return pgx.BeginTxFunc(ctx, s.db.Reader(ctx), pgx.TxOptions{BeginQuery: beginRead}, func(tx pgx.Tx) (err error) {
		if q.Link != nil {
			if err := holdFolds(ctx, tx); err != nil {
				return err
			}
		}
		if err := q.checkOwner(ctx, tx); err != nil {
			return err
		}
		if q.horizon, err = readHorizon(ctx, tx); err != nil {
			return err
		}
		return work(tx)
	})
}

// checkOwner refuses a question about a link of another workspace.
func (q *question) checkOwner(ctx context.Context, db postgres.Querier) error {
	if q.Link == nil {
		return nil
	}
	var owned bool
	err := db.QueryRow(ctx, `SELECT coalesce((SELECT workspace_id FROM links WHERE code = $1 AND domain_id = $2) = $3, false)`,
		q.Link.Code, q.Link.Domain, q.Workspace).Scan(&owned)
	if err == nil && !owned {
		return errNoLink
	}
	return err
}

// split divides the range into whole quarter-hours, which have counts, and the
// ends, which must be read click by click.
func (q *question) split(ctx context.Context, tx pgx.Tx) (whole period, ends []period, err error) {
	return q.splitBy(func(scope string, at int64) (before, after bool, err error) {
		err = tx.QueryRow(ctx, `
			SELECT coalesce(min(first_at) < $3, false), coalesce(max(last_at) >= $3, false)
			FROM click_rollups WHERE scope = $1 AND span = 1 AND start = $2`, scope, quarterOf(at), at).Scan(&before, &after)
		return before, after, err
	})
}

// sides says whether a rollup has clicks before a moment, and from it on, within its quarter-hour.
type sides func(scope string, at int64) (before, after bool, err error)

func (q *question) splitBy(look sides) (whole period, ends []period, err error) {
	from, err := q.align(look, &q.asked.from, roundDown)
	if err != nil {
		return whole, nil, err
	}
	to, err := q.align(look, &q.asked.to, roundUp)
	whole, ends = period{from, to}.cut(quarterMillis)
	return whole, ends, err
}

// align returns an end of the range, moved to a quarter-hour if it passes no
// click on the way; "until now" usually does not. Where it does and the single
// clicks are gone, the question itself is widened.
func (q *question) align(look sides, end *int64, outwards func(at, unit int64) int64) (int64, error) {
	at := *end
	if at%quarterMillis == 0 {
		return at, nil
	}
	scope := q.Scope
	scope.Link = nil // its rollups lag, and its workspace's do not
	before, after, err := look(scope.rollup(), at)
	switch {
	case !before:
		return roundDown(at, quarterMillis), err
	case !after:
		return roundUp(at, quarterMillis), nil
	case at < q.horizon:
		*end, q.rounded = outwards(at, quarterMillis), true
	}
	return *end, nil
}

// needSingleClicks refuses a range in which the scope had clicks that are no longer kept singly.
func (q *question) needSingleClicks(ctx context.Context, tx pgx.Tx) error {
	gone := period{q.asked.from, min(q.asked.to, q.horizon)}
	if gone.empty() {
		return nil
	}
	sql := `SELECT 1 FROM click_rollups WHERE scope = @scope AND span = 1 AND start >= @from_quarter AND start < @to_quarter`
	if q.Link != nil {
		sql = `SELECT 1 FROM link_days WHERE` + q.where() + `AND day >= @from_day AND day < @to_day`
	}
	args := q.args(gone)
	args["scope"] = q.rollup()
	var lost bool
	if err := tx.QueryRow(ctx, `SELECT EXISTS (`+sql+`)`, args).Scan(&lost); err != nil || !lost {
		return err
	}
	return q.pastRetention()
}

func (q *question) pastRetention() error {
	return problem.Invalid("from", "must be %s or later: filters and combined scopes need single clicks, and earlier ones are past --click-retention",
		time.UnixMilli(q.horizon).UTC().Format(time.RFC3339))
}

// scan visits the packs of a period, cut down to the clicks that the question is
// about. If links is not nil, it reads only those, which are in the workspace.
func (q *question) scan(ctx context.Context, tx pgx.Tx, p period, links []linkkey.Key, visit func(*packRow)) error {
	// A pack that starts before the period may reach into it.
	args := q.args(period{roundDown(p.from, quarterMillis), p.to})
	const during = `AND first_at >= @from AND first_at < @to`
	source := `click_packs p WHERE` + q.where() + during
	if links != nil {
		args["codes"], args["domains"] = linkkey.Columns(links)
		source = eachLink(tx, `click_packs`, q.labels()+during) + ` p`
	}
	return eachPack(ctx, tx, `SELECT `+packColumns+` FROM `+source, args, func(row *packRow) {
		row.clicks = slices.DeleteFunc(row.clicks, func(c click) bool { return !p.holds(c.at) || !q.matches(&row.dictionary, &c) })
		if len(row.clicks) > 0 {
			visit(row)
		}
	})
}

// eachLink looks up a table's rows for each of @codes and @domains. An alias must follow.
func eachLink(tx pgx.Tx, table, conditions string) string {
	return `unnest(@codes::text[], @domains::integer[]) AS k(code, domain_id) CROSS JOIN LATERAL (
		SELECT * FROM ` + table + ` WHERE code = k.code AND domain_id = k.domain_id ` + conditions + postgres.DialectOf(tx).Narrow("code", "@codes") + `)`
}

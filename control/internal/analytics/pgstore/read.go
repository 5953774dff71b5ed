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

// The lock comes before the snapshot, since a dropped partition vanishes from old snapshots too.
const beginRead = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ` + analytics.ForceCustomPlan +
	`; LOCK TABLE ONLY click_packs IN ACCESS SHARE MODE`

// answer runs work in one snapshot, in which each click is either loose or folded.
func (s *Store) answer(ctx context.Context, q *analytics.Question, work func(pgx.Tx) error) error {
	ctx = postgres.As(ctx, postgres.Reports)
	return pgx.BeginTxFunc(ctx, s.db.Reader(ctx), pgx.TxOptions{BeginQuery: beginRead}, func(tx pgx.Tx) (err error) {
		if q.Link != nil {
			if err := holdFolds(ctx, tx); err != nil {
				return err
			}
		}
		if err := q.CheckOwner(ctx, tx); err != nil {
			return err
		}
		q.Horizon, err = analytics.ReadHorizon(ctx, tx)
		if err != nil {
			return err
		}
		return work(tx)
	})
}

// split divides the range into whole quarter-hours, which have counts, and the
// ends, which must be read click by click.
func split(ctx context.Context, tx pgx.Tx, q *analytics.Question) (whole period.Range, ends []period.Range, err error) {
	return q.Split(func(scope string, at int64) (before, after bool, err error) {
		err = tx.QueryRow(ctx, `
			SELECT coalesce(min(first_at) < $3, false), coalesce(max(last_at) >= $3, false)
			FROM click_rollups WHERE scope = $1 AND span = 1 AND start = $2`,
			scope, period.QuarterOf(at), at).Scan(&before, &after)
		return before, after, err
	})
}

// needSingleClicks refuses a range in which the scope had clicks that are no longer kept singly.
func needSingleClicks(ctx context.Context, tx pgx.Tx, q *analytics.Question) error {
	gone := period.Range{From: q.Range.From, To: min(q.Range.To, q.Horizon)}
	if gone.Empty() {
		return nil
	}
	sql := `SELECT 1 FROM click_rollups
		WHERE scope = @scope AND span = 1 AND start >= @from_quarter AND start < @to_quarter`
	if q.Link != nil {
		sql = `SELECT 1 FROM link_days WHERE` + q.Where() + `AND day >= @from_day AND day < @to_day`
	}
	args := q.Args(gone)
	args["scope"] = q.RollupName()
	var lost bool
	if err := tx.QueryRow(ctx, `SELECT EXISTS (`+sql+`)`, args).Scan(&lost); err != nil || !lost {
		return err
	}
	return q.PastRetention()
}

// scan visits the packs of a period, cut down to the clicks that the question is
// about. If links is not nil, it reads only those, which are in the workspace.
func scan(
	ctx context.Context, tx pgx.Tx, q *analytics.Question, p period.Range, links []linkkey.Key, visit func(*packRow),
) error {
	// A pack that starts before the period may reach into it.
	args := q.Args(period.Range{From: period.RoundDown(p.From, period.Quarter), To: p.To})
	const during = `AND first_at >= @from AND first_at < @to`
	source := `click_packs p WHERE` + q.Where() + during
	if links != nil {
		args["codes"], args["domains"] = linkkey.Columns(links)
		source = eachLink(tx, `click_packs`, q.Labels()+during) + ` p`
	}
	return eachPack(ctx, tx, `SELECT `+packColumns+` FROM `+source, args, func(row *packRow) {
		unwanted := func(c analytics.Record) bool { return !p.Holds(c.At) || !q.Matches(&row.Dictionary, &c) }
		row.Clicks = slices.DeleteFunc(row.Clicks, unwanted)
		if len(row.Clicks) > 0 {
			visit(row)
		}
	})
}

// eachLink looks up a table's rows for each of @codes and @domains. An alias must follow.
func eachLink(tx pgx.Tx, table, conditions string) string {
	return `unnest(@codes::text[], @domains::integer[]) AS k(code, domain_id) CROSS JOIN LATERAL (
		SELECT * FROM ` + table + ` WHERE code = k.code AND domain_id = k.domain_id ` + conditions +
		postgres.DialectOf(tx).Narrow("code", "@codes") + `)`
}

// Summarise implements analytics.Store.
func (s *Store) Summarise(
	ctx context.Context, q *analytics.Question, sum *analytics.Summary, stats *analytics.Stats,
) error {
	return s.answer(ctx, q, func(tx pgx.Tx) (err error) {
		err = summarise(ctx, tx, q, sum)
		if err == nil {
			stats.Misses, err = countMisses(ctx, tx, q)
		}
		return err
	})
}

func summarise(ctx context.Context, tx pgx.Tx, q *analytics.Question, sum *analytics.Summary) error {
	add := func(p *packRow) { sum.Add(&p.Dictionary, p.Clicks) }
	if len(q.Conditions) > 0 || q.Combined() {
		if err := needSingleClicks(ctx, tx, q); err != nil {
			return err
		}
		return scan(ctx, tx, q, q.Range, nil, add)
	}
	whole, ends, err := split(ctx, tx, q)
	if err != nil {
		return err
	}
	for _, end := range ends {
		if err := scan(ctx, tx, q, end, nil, add); err != nil {
			return err
		}
	}
	if err := readRollups(ctx, tx, q.RollupName(), whole, sum); err != nil || q.Link == nil {
		return err
	}
	return eachPack(ctx, tx, `SELECT `+packColumns+` FROM (
			SELECT * FROM link_days WHERE`+q.Where()+`AND day >= @from_day AND day < @to_day AND loose_packs > 0
		) d`+loosePacks(tx), q.Args(whole), add)
}

package pgstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// The lock comes before the snapshot, since a dropped partition vanishes from old snapshots too.
const beginRead = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ` + analytics.ForceCustomPlan +
	`; LOCK TABLE ONLY click_packs IN ACCESS SHARE MODE`

const (
	// questionTimeout bounds what one question may read.
	questionTimeout = 60 * time.Second
	// fewLinks is how many links' packs are looked up one by one, in place of reading all of the workspace's.
	fewLinks = 1000
)

var (
	noTime     period.Range
	errTooSlow = errors.New("the question took too long")
)

// selection is a question within one snapshot, in which each click is either loose or folded.
type selection struct {
	*analytics.Question
	tx     pgx.Tx
	labels []int32 // those with the scope's campaign and tag, if it has either
	read   int64   // single clicks so far
}

// answer runs work until it is done, its caller has gone, or its time is up.
func (s *Store) answer(ctx context.Context, q *analytics.Question, work func(context.Context, *selection) error) error {
	ctx, cancel := context.WithTimeoutCause(postgres.As(ctx, postgres.Reports), questionTimeout, errTooSlow)
	defer cancel()
	err := pgx.BeginTxFunc(ctx, s.db.Reader(ctx), pgx.TxOptions{BeginQuery: beginRead}, func(tx pgx.Tx) error {
		selected := &selection{Question: q, tx: tx}
		if err := selected.begin(ctx); err != nil {
			return err
		}
		return work(ctx, selected)
	})
	if err != nil && errors.Is(context.Cause(ctx), errTooSlow) {
		return problem.Unavailable(errTooSlow, fmt.Sprintf("the answer was not ready in %.0f seconds; "+
			"filters and combined scopes read single clicks, so ask for a shorter range", questionTimeout.Seconds()))
	}
	return err
}

func (s *selection) begin(ctx context.Context) (err error) {
	if s.Link != nil {
		if err := holdFolds(ctx, s.tx); err != nil {
			return err
		}
	}
	if err := s.CheckOwner(ctx, s.tx); err != nil {
		return err
	}
	s.Horizon, err = analytics.ReadHorizon(ctx, s.tx)
	if err == nil && s.labelled() {
		s.labels, err = labelsOf(ctx, s.tx, s.Scope)
	}
	return err
}

func (s *selection) labelled() bool { return s.Campaign != "" || s.Tag != "" }

// args adds to the scope's values those of the conditions here.
func (s *selection) args(p period.Range) pgx.NamedArgs {
	args := s.Args(p)
	args["labels"] = s.labels
	args["from_second"], args["from_milli"] = secondOf(p.From), p.From%1000
	args["to_second"], args["to_milli"] = secondOf(p.To), p.To%1000
	return args
}

// early is the source of the scope's early clicks in a period: of all its links, or of those with one of @codes.
// More conditions can follow.
func (s *selection) early(listed bool) string {
	sql := `early_clicks WHERE workspace_id = @workspace AND`
	switch {
	case listed:
		sql = withCodes(`early_clicks`, ``) + `WHERE`
	case s.Link != nil:
		sql = `(SELECT * FROM early_clicks WHERE code = @code AND domain_id = @link_domain OFFSET 0) l WHERE`
	}
	// In this form the planner can tell how many rows there are.
	sql += ` second BETWEEN @from_second::bigint AND @to_second::bigint
		AND (second > @from_second OR milli >= @from_milli) AND (second < @to_second OR milli < @to_milli) `
	if s.Domain != 0 {
		sql += `AND domain_id = @domain `
	}
	if s.labelled() {
		sql += `AND labels = ANY (@labels::integer[]) `
	}
	return sql
}

// withCodes is the workspace's rows of a table that have one of @codes, on any domain.
// Adding zero keeps the planner to the primary key.
func withCodes(table, conditions string) string {
	return `(SELECT * FROM ` + table + ` WHERE code = ANY (@codes::text[]) AND workspace_id + 0 = @workspace ` +
		conditions + ` OFFSET 0) l `
}

func codesOf(keys []linkkey.Key) []string {
	codes, _ := linkkey.Columns(keys)
	return codes
}

// packs is the source of the scope's packs that start from @from and before @to, like early.
// It adds its values to args.
func (s *selection) packs(ctx context.Context, links []linkkey.Key, args pgx.NamedArgs) (string, error) {
	const during = `AND first_at >= @from AND first_at < @to `
	if links == nil && s.Link == nil && s.labelled() {
		// Packs have no index by campaign or tag, and their links' counts do.
		args["few"] = fewLinks
		few, err := postgres.Rows[linkkey.Key](ctx, s.tx, `SELECT domain_id, code FROM link_days
			WHERE`+s.Where()+duringDays+`LIMIT @few`, args)
		if err != nil {
			return "", err
		}
		if len(few) < fewLinks {
			links = few
		}
	}
	if links == nil {
		return `click_packs WHERE` + s.Where() + during, nil
	}
	args["codes"] = codesOf(links)
	return withCodes(`click_packs`, s.Labels()+during) + `WHERE true `, nil
}

// clicked cuts a period down to the quarter-hours from the scope's first click to its last. A walk in the order
// of time would else pass all of the workspace's clicks before and after them.
func (s *selection) clicked(ctx context.Context, p period.Range) (period.Range, error) {
	if s.Link != nil {
		return p, nil
	}
	args := s.Args(p)
	args["scope"] = s.RollupName()
	var seen period.Range
	err := s.tx.QueryRow(ctx, `SELECT coalesce(min(first_at), 0), coalesce(max(last_at) + 1, 0) FROM click_rollups
		WHERE scope = @scope AND span = 96 AND start >= @from_day * 96 AND start < @to_day * 96`, args).
		Scan(&seen.From, &seen.To)
	seen = seen.Widen(period.Quarter)
	return period.Range{From: max(p.From, seen.From), To: min(p.To, seen.To)}, err
}

// scan visits the single clicks of a period that the question is about, a pack or an early click at a time.
// If links is not nil, it reads only those with their codes.
func (s *selection) scan(ctx context.Context, p period.Range, links []linkkey.Key, visit func(*packRow) error) error {
	args := s.args(p)
	args["from"] = period.RoundDown(p.From, period.Quarter) // a pack that starts before the period may reach into it
	packs, err := s.packs(ctx, links, args)
	if err != nil {
		return err
	}
	wanted := func(row *packRow) error {
		s.read += int64(len(row.Clicks))
		unwanted := func(c analytics.Record) bool { return !p.Holds(c.At) || !s.Matches(&row.Dictionary, &c) }
		row.Clicks = slices.DeleteFunc(row.Clicks, unwanted)
		if len(row.Clicks) == 0 {
			return nil
		}
		return visit(row)
	}
	if err := eachPack(ctx, s.tx, `SELECT `+packColumns+` FROM `+packs, args, wanted); err != nil {
		return err
	}
	return eachPack(ctx, s.tx, `SELECT `+earlyColumns+` FROM `+s.early(links != nil), args, wanted)
}

// split divides the range into whole quarter-hours, which have counts, and the
// ends, which must be read click by click.
func (s *selection) split(ctx context.Context) (whole period.Range, ends []period.Range, err error) {
	return s.Split(func(scope string, at int64) (before, after bool, err error) {
		err = s.tx.QueryRow(ctx, `
			SELECT coalesce(min(first_at) < $3, false), coalesce(max(last_at) >= $3, false)
			FROM click_rollups WHERE scope = $1 AND span = 1 AND start = $2`,
			scope, period.QuarterOf(at), at).Scan(&before, &after)
		return before, after, err
	})
}

// needSingleClicks refuses a range in which the scope had clicks that are no longer kept singly.
func (s *selection) needSingleClicks(ctx context.Context) error {
	gone := period.Range{From: s.Range.From, To: min(s.Range.To, s.Horizon)}
	if gone.Empty() {
		return nil
	}
	sources := []string{`click_rollups
		WHERE scope = @scope AND span = 1 AND start >= @from_quarter AND start < @to_quarter`}
	if s.Link != nil {
		gone = gone.Widen(period.Day)
		sources = []string{`link_days WHERE` + s.Where() + duringDays, s.early(false)}
	}
	args := s.args(gone)
	args["scope"] = s.RollupName()
	for _, source := range sources {
		var lost bool
		if err := s.tx.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM `+source+`)`, args).Scan(&lost); err != nil {
			return err
		}
		if lost {
			return s.PastRetention()
		}
	}
	return nil
}

package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
)

// blurEarly ends the life of expired early clicks as single clicks. They stay, in place of their links' rollups,
// but like those with no ID, and no time finer than a quarter-hour.
func (s *Store) blurEarly(ctx context.Context, horizon int64) error {
	var done int64
	var workspaces []int32
	err := s.db.QueryRow(ctx, `SELECT blurred_day * 86400000::bigint, ARRAY(SELECT id FROM workspaces)
		FROM click_horizon`).Scan(&done, &workspaces)
	if err != nil || done >= horizon {
		return err
	}
	for _, workspace := range workspaces {
		for from := secondOf(done); from < secondOf(horizon); {
			var next int64
			err := s.db.Tx(ctx, func(tx pgx.Tx) (err error) {
				next, err = blurSome(ctx, tx, workspace, from, secondOf(horizon))
				return err
			})
			if err != nil {
				return err
			}
			from = next
		}
	}
	_, err = s.db.Exec(ctx, `UPDATE click_horizon SET blurred_day = greatest(blurred_day, $1)`, period.DayOf(horizon))
	return err
}

// blurSome blurs the first rows between two seconds, and returns the second to go on from.
func blurSome(ctx context.Context, tx pgx.Tx, workspace int32, from, to int64) (next int64, err error) {
	if _, err := tx.Exec(ctx, analytics.ForceCustomPlan); err != nil {
		return 0, err
	}
	const sharp = `(external_id IS NOT NULL OR milli <> 0 OR second % 900 <> 0)`
	rows, _ := tx.Query(ctx, `SELECT code, domain_id, nth, second FROM early_clicks
		WHERE workspace_id = $1 AND second >= $2::bigint AND second < $3::bigint AND `+sharp+`
			ORDER BY second LIMIT $4`, workspace, from, to, LinksPerSweep)
	var codes []string
	var domains, nths []int32
	var code string
	var domain, nth int32
	_, err = pgx.ForEachRow(rows, []any{&code, &domain, &nth, &next}, func() error {
		codes, domains, nths = append(codes, code), append(domains, domain), append(nths, nth)
		return nil
	})
	if err != nil || len(codes) == 0 {
		return to, err
	}
	_, err = tx.Exec(ctx, `
		UPDATE early_clicks e SET external_id = NULL, milli = 0, second = second - second % 900
		FROM unnest($1::text[], $2::integer[], $3::smallint[]) AS k(code, domain_id, nth)
		WHERE e.code = k.code AND e.domain_id = k.domain_id AND e.nth = k.nth`+
		postgres.DialectOf(tx).Prune("e.code", "$1"), codes, domains, nths)
	return next, err
}

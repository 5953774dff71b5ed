package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
)

func writeMisses(ctx context.Context, tx pgx.Tx, in *analytics.Intake, lane int32) error {
	if len(in.Misses) == 0 {
		return nil
	}
	var domains, quarters []int32
	var counts []int64
	for c, count := range in.Misses {
		domains, quarters, counts = append(domains, c.Domain), append(quarters, c.Quarter), append(counts, count)
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO domain_misses AS m (lane, domain_id, quarter, misses)
		SELECT $1, c.* FROM unnest($2::integer[], $3::integer[], $4::bigint[]) AS c(domain_id, quarter, misses)
		WHERE EXISTS (SELECT FROM domains WHERE id = c.domain_id)
		ON CONFLICT (domain_id, quarter, lane) DO UPDATE SET misses = m.misses + excluded.misses`,
		lane, domains, quarters, counts)
	return err
}

// countMisses counts the 404s of every quarter-hour that the range touches.
func countMisses(ctx context.Context, tx pgx.Tx, q *analytics.Question) (misses int64, err error) {
	if !q.HasMisses() {
		return 0, nil
	}
	touched := q.Range.Widen(period.Quarter)
	err = tx.QueryRow(ctx, `
		SELECT coalesce(sum(misses), 0) FROM domain_misses
		WHERE domain_id = ANY (ARRAY(SELECT id FROM domains WHERE workspace_id = $1 AND $2::integer IN (0, id)))
			AND quarter >= $3 AND quarter < $4`,
		q.Workspace, q.Domain, period.QuarterOf(touched.From), period.QuarterOf(touched.To)).Scan(&misses)
	return misses, err
}

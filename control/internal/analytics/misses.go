package analytics

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"pipit/shared/wire"
)

type missCell struct{ domain, quarter int32 }

func (in *intake) addMisses(misses []wire.Misses, at int64) {
	for _, m := range misses {
		if m.Domain <= math.MaxInt32 {
			// Capped, so that no batch can overflow a sum.
			in.misses[missCell{int32(m.Domain), quarterOf(at)}] += int64(min(m.Count, math.MaxUint32))
		}
	}
}

func (in *intake) writeMisses(ctx context.Context, tx pgx.Tx, lane int32) error {
	if len(in.misses) == 0 {
		return nil
	}
	var domains, quarters []int32
	var counts []int64
	for c, count := range in.misses {
		domains, quarters, counts = append(domains, c.domain), append(quarters, c.quarter), append(counts, count)
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO domain_misses AS m (lane, domain_id, quarter, misses)
		SELECT $1, c.* FROM unnest($2::integer[], $3::integer[], $4::bigint[]) AS c(domain_id, quarter, misses)
		WHERE EXISTS (SELECT FROM domains WHERE id = c.domain_id)
		ON CONFLICT (domain_id, quarter, lane) DO UPDATE SET misses = m.misses + excluded.misses`,
		lane, domains, quarters, counts)
	return err
}

// misses counts the 404s of every quarter-hour that the range touches. A miss
// has no link and no dimensions, so a question about those has none.
func (q *question) misses(ctx context.Context, tx pgx.Tx) (misses int64, err error) {
	if q.Link != nil || q.Campaign != "" || q.Tag != "" || len(q.filters) > 0 {
		return 0, nil
	}
	err = tx.QueryRow(ctx, `
		SELECT coalesce(sum(misses), 0) FROM domain_misses
		WHERE domain_id = ANY (ARRAY(SELECT id FROM domains WHERE workspace_id = $1 AND $2::integer IN (0, id)))
			AND quarter >= $3 AND quarter < $4`,
		q.Workspace, q.Domain, quarterOf(q.asked.from), quarterOf(roundUp(q.asked.to, quarterMillis))).Scan(&misses)
	return misses, err
}

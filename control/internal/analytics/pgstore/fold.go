package pgstore

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
)

// foldsAtOnce bounds the summaries in memory: a row has up to 96.
const foldsAtOnce = 128

const foldedRows = `unnest(@codes::text[], @domains::integer[], @days::integer[], @slots::integer[])
	AS k(code, domain_id, day, slot)`

// fold adds the loose packs of rows to their links' rollups. The packs stay, as
// single clicks. The caller holds the rows' lane.
func fold(ctx context.Context, tx pgx.Tx, lane int32, rows []linkDay) error {
	dialect := postgres.DialectOf(tx)
	if dialect.Sharded && len(rows) > 0 {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, postgres.LockFold, lane); err != nil {
			return err
		}
	}
	for rows := range slices.Chunk(rows, foldsAtOnce) {
		var codes []string
		var domains, days, slots []int32
		for _, row := range rows {
			codes, domains = append(codes, row.key.Code), append(domains, int32(row.key.Domain))
			days, slots = append(days, row.day), append(slots, row.slot)
		}
		args := pgx.NamedArgs{
			"codes": codes, "domains": domains, "days": days, "slots": slots,
			"from": int64(slices.Min(days)) * period.Day, "to": int64(slices.Max(days)+1) * period.Day,
		}
		quarters := map[analytics.Cell]*analytics.Summary{}
		err := eachPack(ctx, tx, `SELECT p.* FROM `+foldedRows+` CROSS JOIN LATERAL (
				SELECT * FROM link_days WHERE code = k.code AND domain_id = k.domain_id
					AND day = k.day AND slot = k.slot`+dialect.Narrow("code", "@codes")+`
			) d`+loosePacks(tx), args, func(p *packRow) error {
			scope := analytics.Scope{Workspace: p.workspace, Link: &p.key}
			c := analytics.Cell{Scope: scope.RollupName(), Span: 1, Start: period.QuarterOf(p.firstAt)}
			if quarters[c] == nil {
				quarters[c] = analytics.NewSummary()
			}
			quarters[c].Add(&p.Dictionary, p.Clicks)
			return nil
		})
		if err != nil {
			return err
		}
		if err := addToRollups(ctx, tx, lane, quarters); err != nil {
			return err
		}
		// A new ID is above every pack of this lane so far, and below every later one.
		var folded int64
		if err := tx.QueryRow(ctx, `SELECT nextval('click_pack_ids')`).Scan(&folded); err != nil {
			return err
		}
		args["folded"] = folded
		if _, err := tx.Exec(ctx, `
			UPDATE link_days d SET folded = @folded, loose_from = NULL, loose_packs = 0, loose_clicks = 0
			FROM `+foldedRows+`
				WHERE d.code = k.code AND d.domain_id = k.domain_id AND d.day = k.day AND d.slot = k.slot`+
			dialect.Prune("d.code", "@codes"), args); err != nil {
			return err
		}
	}
	return nil
}

// holdFolds keeps a link's clicks where they are while they are read. One Postgres
// has a snapshot for that; on Citus a link's packs and its rollups are on different nodes.
func holdFolds(ctx context.Context, tx pgx.Tx) (err error) {
	if postgres.DialectOf(tx).Sharded {
		_, err = tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared($1, lane)
			FROM generate_series(0, $2::integer - 1) lane`, postgres.LockFold, analytics.Lanes)
	}
	return err
}

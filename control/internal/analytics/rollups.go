package analytics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/postgres"
)

// cell names a rollup within a lane.
type cell struct {
	scope       string
	span, start int32
}

// cellsAtOnce bounds the summaries in memory.
const cellsAtOnce = 256

// rollUp adds the intake to the rollups of its workspaces, domains, campaigns and tags.
func (in *intake) rollUp(ctx context.Context, tx pgx.Tx, lane int32) error {
	type part struct {
		scope   Scope
		quarter int32
	}
	parts := map[part][][]click{}
	for _, r := range in.runs {
		add := func(scope Scope) {
			scope.Workspace = r.link.workspace
			at := part{scope, quarterOf(r.start())}
			parts[at] = append(parts[at], r.clicks)
		}
		add(Scope{})
		add(Scope{Domain: r.link.key.Domain})
		if r.link.campaign != nil && *r.link.campaign != "" {
			add(Scope{Campaign: *r.link.campaign})
		}
		for _, tag := range r.link.tags {
			if tag != "" {
				add(Scope{Tag: tag})
			}
		}
		if r.expired { // it has no pack to be folded later
			add(Scope{Link: &r.link.key})
		}
	}
	runs := make(map[cell][][]click, len(parts))
	for at, clicks := range parts {
		runs[cell{at.scope.rollup(), 1, at.quarter}] = clicks
	}
	for cells := range slices.Chunk(slices.SortedFunc(maps.Keys(runs), compareCells), cellsAtOnce) {
		quarters := make(map[cell]*summary, len(cells))
		for _, c := range cells {
			quarters[c] = newSummary()
			quarters[c].add(in.dictionary, runs[c]...)
		}
		if err := addToRollups(ctx, tx, lane, quarters); err != nil {
			return err
		}
	}
	return nil
}

func compareCells(a, b cell) int {
	return cmp.Or(strings.Compare(a.scope, b.scope), cmp.Compare(a.span, b.span), cmp.Compare(a.start, b.start))
}

// addToRollups adds summaries to their quarters and to the days of those, and uses them up.
func addToRollups(ctx context.Context, tx pgx.Tx, lane int32, quarters map[cell]*summary) error {
	all := maps.Clone(quarters)
	for c, quarter := range quarters {
		day := cell{c.scope, quartersPerDay, c.start - c.start%quartersPerDay}
		if all[day] == nil {
			all[day] = newSummary()
		}
		if err := all[day].merge(quarter); err != nil {
			return err
		}
	}
	cells := slices.SortedFunc(maps.Keys(all), compareCells)
	scopes, spans, starts := make([]string, len(cells)), make([]int32, len(cells)), make([]int32, len(cells))
	for i, c := range cells {
		scopes[i], spans[i], starts[i] = c.scope, c.span, c.start
	}

	rows, _ := tx.Query(ctx, `
		SELECT c.n, r.summary FROM unnest($1::text[], $2::integer[], $3::integer[]) WITH ORDINALITY AS c(scope, span, start, n),
		LATERAL (SELECT summary FROM click_rollups WHERE scope = c.scope AND span = c.span AND start = c.start AND lane = $4`+
		postgres.DialectOf(tx).Narrow("scope", "$1")+`) r`,
		scopes, spans, starts, lane)
	var n int64
	var data pgtype.DriverBytes
	_, err := pgx.ForEachRow(rows, []any{&n, &data}, func() error {
		if err := all[cells[n-1]].absorb(data); err != nil {
			return unreadable("rollup of "+scopes[n-1], err)
		}
		return nil
	})
	if err != nil {
		return err
	}

	firsts, lasts, summaries := make([]int64, len(cells)), make([]int64, len(cells)), make([][]byte, len(cells))
	for i, c := range cells {
		firsts[i], lasts[i] = all[c].seen.from, all[c].seen.to-1
		if summaries[i], err = all[c].encode(); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO click_rollups AS r (lane, scope, span, start, first_at, last_at, summary)
		SELECT $1, unnest($2::text[]), unnest($3::integer[]), unnest($4::integer[]), unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bytea[])
		ON CONFLICT (scope, span, start, lane) DO UPDATE SET summary = excluded.summary,
			first_at = least(r.first_at, excluded.first_at), last_at = greatest(r.last_at, excluded.last_at)`,
		lane, scopes, spans, starts, firsts, lasts, summaries)
	return err
}

// readRollups adds a scope's rollups over whole quarter-hours to sum.
func readRollups(ctx context.Context, tx pgx.Tx, scope string, quarters period, sum *summary) error {
	read := func(span int32, p period) error {
		rows, _ := tx.Query(ctx, `SELECT summary FROM click_rollups WHERE scope = $1 AND span = $2 AND start >= $3 AND start < $4`,
			scope, span, quarterOf(p.from), quarterOf(p.to))
		var data pgtype.DriverBytes
		_, err := pgx.ForEachRow(rows, []any{&data}, func() error {
			if err := sum.absorb(data); err != nil {
				return unreadable("rollup of "+scope, err)
			}
			return nil
		})
		return err
	}
	days, ends := quarters.cut(dayMillis)
	for _, end := range ends {
		if err := read(1, end); err != nil {
			return err
		}
	}
	return read(quartersPerDay, days)
}

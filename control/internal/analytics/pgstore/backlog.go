package pgstore

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
)

// A click belongs to a rollup in click_filters for each dimension. Rewriting that many in every transaction would
// cost more than the rest of an ingest, so clicks wait in click_backlog, where questions read them too.

// DigestEvery is how often Digest should run.
const DigestEvery = 5 * time.Second

const (
	// MaxFilterValues bounds a workspace's rollups for one day and dimension. The first values to arrive get them.
	MaxFilterValues = 1000

	backlogPackClicks = 1024
	packsPerDigest    = 128
	// vacuumAtVisits is the traffic of one round from which rewritten rollups pile up faster than autovacuum wakes.
	vacuumAtVisits = 5000
)

// writeBacklog queues an intake's clicks: as new ones, or else for their suspicions alone.
func writeBacklog(ctx context.Context, tx pgx.Tx, in *analytics.Intake, fresh bool) error {
	type part struct{ workspace, quarter int32 }
	parts := map[part][]analytics.Record{}
	for _, r := range in.Runs {
		if !r.Expired {
			at := part{r.Link.Workspace, period.QuarterOf(r.Start())}
			parts[at] = append(parts[at], r.Clicks...)
		}
	}
	var workspaces, quarters, visits []int32
	var packs, suspicions [][]byte
	for at, all := range parts {
		for i := range all {
			all[i].At = int64(at.quarter) * period.Quarter // which spares sorting them
		}
		for clicks := range slices.Chunk(all, backlogPackClicks) {
			var n int32
			if fresh {
				n = int32(len(clicks))
			}
			workspaces, quarters = append(workspaces, at.workspace), append(quarters, at.quarter)
			visits = append(visits, n)
			packs = append(packs, analytics.AppendPack(nil, in.Dictionary, clicks))
			suspicions = append(suspicions, packSuspicions(clicks))
		}
	}
	if len(packs) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `INSERT INTO click_backlog (workspace_id, quarter, visits, pack, suspicions)
		SELECT * FROM unnest($1::integer[], $2::integer[], $3::integer[], $4::bytea[], $5::bytea[])`,
		workspaces, quarters, visits, packs, suspicions)
	return err
}

const backlogColumns = `quarter, visits, pack, suspicions`

// eachBacklog reads rows of backlogColumns, and returns their visits.
func eachBacklog(rows pgx.Rows, visit func(*analytics.Pack, adder)) (total int64, err error) {
	var (
		p                analytics.Pack
		quarter, visits  int64
		data, suspicions pgtype.DriverBytes
	)
	_, err = pgx.ForEachRow(rows, []any{&quarter, &visits, &data, &suspicions}, func() error {
		if err := DecodePack(&p, quarter*period.Quarter, data, suspicions); err != nil {
			return analytics.Unreadable("backlog", err)
		}
		total += visits
		if visits > 0 {
			visit(&p, (*analytics.Summary).Add)
		} else {
			visit(&p, addSuspicions)
		}
		return nil
	})
	return total, err
}

// Digest moves the backlog into click_filters. It can be stopped at any point, and several instances may run it.
func (s *Store) Digest(ctx context.Context) error {
	days, err := postgres.Rows[struct{ Workspace, Day, Packs int32 }](ctx, s.db,
		`SELECT workspace_id, quarter / 96, count(*) FROM click_backlog GROUP BY 1, 2`)
	if err != nil {
		return err
	}
	var visits int64
	for _, day := range days {
		for left := day.Packs; left > 0; left -= packsPerDigest {
			err := s.db.Tx(ctx, func(tx pgx.Tx) error {
				d := digest{tx: tx, workspace: day.Workspace, day: day.Day, sums: map[filter]*analytics.Summary{}}
				counted, err := d.run(ctx)
				visits += counted
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	if visits >= vacuumAtVisits {
		// On a large table this reads the changed pages only.
		_, err = s.db.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) click_backlog, click_filters, click_rollups`)
	}
	return err
}

// digest is one transaction's share of a workspace's day.
type digest struct {
	tx             pgx.Tx
	workspace, day int32
	overflowed     int32
	known          map[filter]bool
	values         [analytics.NumDimensions]int
	sums           map[filter]*analytics.Summary
}

func (d *digest) run(ctx context.Context) (visits int64, err error) {
	if err := d.lock(ctx); err != nil {
		return 0, err
	}
	rows, _ := d.tx.Query(ctx, `
		DELETE FROM click_backlog WHERE (workspace_id, quarter, id) IN (
			SELECT workspace_id, quarter, id FROM click_backlog
			WHERE workspace_id = $1 AND quarter >= $2::integer * 96 AND quarter < ($2::integer + 1) * 96 LIMIT $3)
		RETURNING `+backlogColumns, d.workspace, d.day, packsPerDigest)
	visits, err = eachBacklog(rows, d.add)
	if err != nil {
		return 0, err
	}
	for filters := range slices.Chunk(slices.Collect(maps.Keys(d.sums)), cellsAtOnce) {
		if err := d.write(ctx, filters); err != nil {
			return 0, err
		}
	}
	_, err = d.tx.Exec(ctx, `UPDATE click_filter_days SET visits = visits + $3, overflowed = $4
		WHERE workspace_id = $1 AND day = $2`, d.workspace, d.day, visits, d.overflowed)
	return visits, err
}

// lock holds the day until the transaction ends, and learns which values have rollups.
func (d *digest) lock(ctx context.Context) error {
	if _, err := d.tx.Exec(ctx, analytics.ForceCustomPlan); err != nil {
		return err
	}
	err := d.tx.QueryRow(ctx, `INSERT INTO click_filter_days AS d (workspace_id, day) VALUES ($1, $2)
		ON CONFLICT (workspace_id, day) DO UPDATE SET visits = d.visits RETURNING overflowed`, d.workspace, d.day).
		Scan(&d.overflowed)
	if err != nil {
		return err
	}
	rows, _ := d.tx.Query(ctx, `SELECT dimension, value FROM click_filters WHERE workspace_id = $1 AND day = $2`,
		d.workspace, d.day)
	d.known = map[filter]bool{}
	var dim int
	var value pgtype.DriverBytes
	_, err = pgx.ForEachRow(rows, []any{&dim, &value}, func() error {
		d.known[filter{dim, string(value)}] = true
		d.values[dim]++
		return nil
	})
	return err
}

func (d *digest) add(p *analytics.Pack, add adder) {
	byText := make([][]analytics.Record, len(p.Texts))
	for dim := range analytics.NumDimensions {
		for i := range p.Clicks {
			id := p.Clicks[i].Values[dim]
			byText[id] = append(byText[id], p.Clicks[i])
		}
		for id, clicks := range byText {
			if len(clicks) == 0 {
				continue
			}
			if sum := d.summaryOf(filterOf(dim, p.Texts[id])); sum != nil {
				add(sum, &p.Dictionary, clicks)
			}
			byText[id] = clicks[:0]
		}
	}
}

// summaryOf returns nil for a value that there is no room for. There never will be, so a rollup lacks no click.
func (d *digest) summaryOf(f filter) *analytics.Summary {
	if !d.known[f] {
		if d.values[f.dim] >= MaxFilterValues {
			d.overflowed |= 1 << f.dim
			return nil
		}
		d.known[f] = true
		d.values[f.dim]++
	}
	if d.sums[f] == nil {
		d.sums[f] = analytics.NewSummary()
	}
	return d.sums[f]
}

// write adds the summaries of some filters to their rollups, and uses them up.
func (d *digest) write(ctx context.Context, filters []filter) error {
	dims, values := make([]int32, len(filters)), make([][]byte, len(filters))
	for i, f := range filters {
		dims[i], values[i] = int32(f.dim), []byte(f.value)
	}
	rows, _ := d.tx.Query(ctx, `
		SELECT k.n, f.* FROM unnest($3::integer[], $4::bytea[]) WITH ORDINALITY AS k(dimension, value, n), LATERAL (
			SELECT summary, suspected FROM click_filters
			WHERE workspace_id = $1 AND day = $2 AND dimension = k.dimension AND value = k.value OFFSET 0) f`,
		d.workspace, d.day, dims, values)
	if err := mergeRollups(rows, func(n int64) *analytics.Summary { return d.sums[filters[n-1]] }); err != nil {
		return err
	}
	summaries, suspected := make([][]byte, len(filters)), make([][]byte, len(filters))
	for i, f := range filters {
		var err error
		summaries[i], suspected[i], err = encodeRollup(d.sums[f])
		if err != nil {
			return err
		}
		delete(d.sums, f)
	}
	_, err := d.tx.Exec(ctx, `
		INSERT INTO click_filters (workspace_id, day, dimension, value, summary, suspected)
		SELECT $1, $2, * FROM unnest($3::integer[], $4::bytea[], $5::bytea[], $6::bytea[])
		ON CONFLICT (day, workspace_id, dimension, value)
		DO UPDATE SET summary = excluded.summary, suspected = excluded.suspected`,
		d.workspace, d.day, dims, values, summaries, suspected)
	return err
}

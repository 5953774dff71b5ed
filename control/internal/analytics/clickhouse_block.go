package analytics

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics/clickhouse"
	"pipit/shared/linkkey"
)

// The tables, in the order in which they are written. Totals come late, so that what they count can be listed.
const (
	clicksTable = iota
	linkCountsTable
	visitorsTable
	rollupsTable
	missesTable
	tables
)

const linkColumns = `workspace_id, domain_id, code, campaign, tags`

var dimensionColumns = strings.Join(Dimensions[:], ", ")

// insertTargets name their columns, so that what waits in the outbox survives a new one.
var insertTargets = [tables]string{
	clicksTable:     `clicks (` + linkColumns + `, external_id, at, id, bot, visitor, ` + dimensionColumns + `)`,
	linkCountsTable: `link_counts (` + linkColumns + `, span, start, clicks, bots)`,
	visitorsTable:   `visitors (scope, span, start, first_at, last_at, sample, registers)`,
	rollupsTable:    `rollups (scope, span, start, dimension, value, clicks, bots)`,
	missesTable:     `misses (domain_id, quarter, misses)`,
}

// block is what one transaction adds to ClickHouse.
type block struct {
	rows   [tables]clickhouse.Rows
	lastID int64
}

func newBlock() *block { return &block{lastID: rand.Int64N(1 << 62)} }

func (h *inClickHouse) write(ctx context.Context, tx pgx.Tx, in *intake) error {
	if _, err := tx.Exec(ctx, planAfresh+"; "+patient); err != nil {
		return err
	}
	if err := in.findLinks(ctx, tx); err != nil {
		return err
	}
	horizon, err := readHorizon(ctx, tx)
	if err != nil && !errors.Is(err, errMoved) {
		return err
	}
	in.cutRuns(0, horizon)
	b := newBlock()
	if err := b.addRuns(in.dictionary, in.runs); err != nil {
		return err
	}
	if err := b.addKnownMisses(ctx, tx, in.misses); err != nil {
		return err
	}
	return b.post(ctx, tx)
}

func (b *block) addRuns(d *dictionary, runs []*run) error {
	cells := map[cell][][]click{}
	for _, r := range runs {
		if !r.expired {
			b.addClicks(r.link, d, r.clicks)
		}
		quarter := quarterOf(r.start())
		b.addCount(r.link, quarter, totalOf(r.clicks))
		for _, scope := range r.link.scopes() {
			for _, c := range [...]cell{{scope, 1, quarter}, {scope, quartersPerDay, quarter - quarter%quartersPerDay}} {
				cells[c] = append(cells[c], r.clicks)
			}
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(cells), compareCells) {
		sum := newSummary()
		sum.add(d, cells[c]...)
		if err := b.addRollup(c, sum); err != nil {
			return err
		}
	}
	return nil
}

// scopes names the rollups that a link's clicks belong to.
func (link *clickedLink) scopes() []string {
	workspace := link.workspace
	names := []string{linkScope(link.key), Scope{Workspace: workspace}.rollup(), Scope{Workspace: workspace, Domain: link.key.Domain}.rollup()}
	if campaign := orEmpty(link.campaign); campaign != "" {
		names = append(names, Scope{Workspace: workspace, Campaign: campaign}.rollup())
	}
	for _, tag := range link.tags {
		if tag != "" {
			names = append(names, Scope{Workspace: workspace, Tag: tag}.rollup())
		}
	}
	return names
}

// linkScope names a link's rollups without its workspace, which the callers of Totals do not give.
func linkScope(key linkkey.Key) string { return "link " + key.String() }

// withoutWorkspace turns the name of a link's rollups in Postgres into its linkScope, and leaves other names alone.
func withoutWorkspace(scope string) string {
	if _, rest, _ := strings.Cut(scope, " "); strings.HasPrefix(rest, "link ") {
		return rest
	}
	return scope
}

// startRow writes linkColumns.
func (b *block) startRow(table int, link *clickedLink) *clickhouse.Rows {
	return b.rows[table].Int32(link.workspace).Int32(int32(link.key.Domain)).Text(link.key.Code).Text(orEmpty(link.campaign)).Texts(link.tags)
}

func (b *block) addClicks(link *clickedLink, d *dictionary, clicks []click) {
	for i := range clicks {
		c := &clicks[i]
		b.lastID++
		row := b.startRow(clicksTable, link).Text(orEmpty(link.externalID)).Int64(c.at).Int64(b.lastID).Bool(c.bot).Int64(int64(c.visitor))
		for _, id := range c.values {
			row.Text(d.texts[id])
		}
	}
}

// addCount adds to a link's quarter-hour and to its day.
func (b *block) addCount(link *clickedLink, quarter int32, total Total) {
	for _, span := range [...]int32{1, quartersPerDay} {
		b.startRow(linkCountsTable, link).Uint8(uint8(span)).Int32(quarter - quarter%span).Int64(total.Clicks).Int64(total.Bots)
	}
}

func (b *block) addRollup(c cell, sum *summary) error {
	row := func(table int) *clickhouse.Rows {
		return b.rows[table].Text(c.scope).Uint8(uint8(c.span)).Int32(c.start)
	}
	var total Total
	for _, quarter := range sum.quarters {
		total = total.plus(quarter)
	}
	row(rollupsTable).Uint8(0).Text("").Int64(total.Clicks).Int64(total.Bots)
	sum.trim(maxStoredValues, maxStoredValues)
	for dim, breakdown := range sum.breakdowns {
		for value, clicks := range breakdown {
			row(rollupsTable).Uint8(uint8(dim + 1)).Text(value).Int64(clicks).Int64(0)
		}
	}
	return sum.visitors.writeColumns(row(visitorsTable).Int64(sum.seen.from).Int64(sum.seen.to - 1))
}

func (b *block) addMisses(c missCell, count int64) {
	b.rows[missesTable].Int32(c.domain).Int32(c.quarter).Int64(count)
}

// addKnownMisses leaves out domains that do not exist, whose IDs may yet be given out.
func (b *block) addKnownMisses(ctx context.Context, tx pgx.Tx, misses map[missCell]int64) error {
	if len(misses) == 0 {
		return nil
	}
	var domains []int32
	for c := range misses {
		domains = append(domains, c.domain)
	}
	if err := tx.QueryRow(ctx, `SELECT ARRAY(SELECT id FROM domains WHERE id = ANY ($1) ORDER BY id)`, domains).Scan(&domains); err != nil {
		return err
	}
	for c, count := range misses {
		if _, known := slices.BinarySearch(domains, c.domain); known {
			b.addMisses(c, count)
		}
	}
	return nil
}

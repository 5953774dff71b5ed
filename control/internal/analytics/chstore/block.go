package chstore

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/analytics/period"
	"pipit/shared/linkkey"
)

// The tables, in the order in which they are written. Totals come late, so that what they count can be listed.
const (
	suspectsTable = iota
	clicksTable
	linkCountsTable
	visitorsTable
	rollupsTable
	missesTable
	Tables
)

const linkColumns = `workspace_id, domain_id, code, campaign, tags`

var dimensionColumns = strings.Join(analytics.Dimensions[:], ", ")

// insertTargets name their columns, so that what waits in the outbox survives a new one.
var insertTargets = [Tables]string{
	suspectsTable:   `suspects (` + linkColumns + `, at, id, why)`,
	clicksTable:     `clicks (` + linkColumns + `, external_id, at, id, bot, visitor, ` + dimensionColumns + `)`,
	linkCountsTable: `link_counts (` + linkColumns + `, span, start, clicks, bots, suspected)`,
	visitorsTable:   `visitors (scope, span, start, first_at, last_at, sample, registers)`,
	rollupsTable:    `rollups (scope, span, start, dimension, value, clicks, bots)`,
	missesTable:     `misses (domain_id, quarter, misses)`,
}

// block is what one transaction adds to ClickHouse.
type block struct {
	rows   [Tables]clickhouse.Rows
	lastID int64
}

func newBlock() *block { return &block{lastID: rand.Int64N(1 << 62)} }

// Write implements analytics.Store.
func (s *Store) Write(ctx context.Context, tx pgx.Tx, in *analytics.Intake) error {
	if _, err := tx.Exec(ctx, analytics.ForceCustomPlan+"; "+setLongTimeout); err != nil {
		return err
	}
	if err := in.FindLinks(ctx, tx); err != nil {
		return err
	}
	horizon, err := horizonOf(ctx, tx)
	if err != nil {
		return err
	}
	in.CutRuns(0, horizon)
	b := newBlock()
	if err := b.addRuns(in.Dictionary, in.Runs, scopesOf); err != nil {
		return err
	}
	if err := b.addKnownMisses(ctx, tx, in.Misses); err != nil {
		return err
	}
	return b.enqueue(ctx, tx)
}

// addRuns adds clicks, their links' counts, and the rollups that scopes names.
func (b *block) addRuns(
	d *analytics.Dictionary, runs []*analytics.Run, scopes func(*analytics.ClickedLink) []string,
) error {
	cells := map[analytics.Cell][][]analytics.Record{}
	for _, r := range runs {
		if !r.Expired {
			b.addClicks(r.Link, d, r.Clicks)
		}
		quarter := period.QuarterOf(r.Start())
		b.addCount(r.Link, quarter, analytics.TotalOf(r.Clicks), analytics.ActivityOf(r.Clicks).Suspected)
		for _, scope := range scopes(r.Link) {
			c := analytics.Cell{Scope: scope, Span: 1, Start: quarter}
			cells[c] = append(cells[c], r.Clicks)
			cells[c.Day()] = append(cells[c.Day()], r.Clicks)
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(cells), analytics.CompareCells) {
		sum := analytics.NewSummary()
		sum.Add(d, cells[c]...)
		if err := b.addRollup(c, sum); err != nil {
			return err
		}
	}
	return nil
}

// scopesOf names the rollups that count a link's clicks.
func scopesOf(link *analytics.ClickedLink) []string {
	scopes := []string{linkScope(link.Key)}
	for _, scope := range link.Groups() {
		scopes = append(scopes, scope.RollupName())
	}
	return scopes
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
func (b *block) startRow(table int, link *analytics.ClickedLink) *clickhouse.Rows {
	return b.rows[table].Int32(link.Workspace).Int32(int32(link.Key.Domain)).Text(link.Key.Code).
		Text(analytics.OrEmpty(link.Campaign)).Texts(link.Tags)
}

func (b *block) addClicks(link *analytics.ClickedLink, d *analytics.Dictionary, clicks []analytics.Record) {
	for i := range clicks {
		c := &clicks[i]
		b.lastID++
		if c.Suspicion != analytics.NotSuspected {
			b.addSuspect(link, c.At, b.lastID, c.Suspicion)
		}
		row := b.startRow(clicksTable, link).Text(analytics.OrEmpty(link.ExternalID)).
			Int64(c.At).Int64(b.lastID).Bool(c.Bot).Int64(int64(c.Visitor))
		for _, id := range c.Values {
			row.Text(d.Texts[id])
		}
	}
}

// addCount adds to a link's quarter-hour and to its day.
func (b *block) addCount(link *analytics.ClickedLink, quarter int32, total analytics.Total, suspected int64) {
	for _, span := range [...]int32{1, period.QuartersPerDay} {
		b.startRow(linkCountsTable, link).Uint8(uint8(span)).Int32(quarter - quarter%span).
			Int64(total.Clicks).Int64(total.Bots).Int64(suspected)
	}
}

func (b *block) addRollup(c analytics.Cell, sum *analytics.Summary) error {
	row := func(table int) *clickhouse.Rows {
		return b.rows[table].Text(c.Scope).Uint8(uint8(c.Span)).Int32(c.Start)
	}
	var total analytics.Total
	for _, quarter := range sum.Quarters {
		total = total.Plus(quarter)
	}
	row(rollupsTable).Uint8(0).Text("").Int64(total.Clicks).Int64(total.Bots)
	if c.Span == 1 {
		for cell, clicks := range sum.Suspected {
			b.addSuspectedRollup(c.Scope, cell, clicks)
		}
	}
	sum.Trim(analytics.MaxStoredValues, analytics.MaxStoredValues)
	for dim, breakdown := range sum.Breakdowns {
		for value, clicks := range breakdown {
			row(rollupsTable).Uint8(uint8(dim + 1)).Text(value).Int64(clicks).Int64(0)
		}
	}
	return writeVisitors(&sum.Visitors, row(visitorsTable).Int64(sum.Seen.From).Int64(sum.Seen.To-1))
}

func (b *block) addMisses(c analytics.MissCell, count int64) {
	b.rows[missesTable].Int32(c.Domain).Int32(c.Quarter).Int64(count)
}

// addKnownMisses leaves out domains that do not exist, whose IDs may yet be given out.
func (b *block) addKnownMisses(ctx context.Context, tx pgx.Tx, misses map[analytics.MissCell]int64) error {
	if len(misses) == 0 {
		return nil
	}
	var domains []int32
	for c := range misses {
		domains = append(domains, c.Domain)
	}
	err := tx.QueryRow(ctx, `SELECT ARRAY(SELECT id FROM domains WHERE id = ANY ($1) ORDER BY id)`, domains).
		Scan(&domains)
	if err != nil {
		return err
	}
	for c, count := range misses {
		if _, known := slices.BinarySearch(domains, c.Domain); known {
			b.addMisses(c, count)
		}
	}
	return nil
}

package pgstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/shared/linkkey"
)

// A link's day is folded once reading its loose packs would cost this much.
const (
	foldAtPacks  = 64
	foldAtClicks = 4096
)

const duringDays = `AND day >= @from_day AND day < @to_day `

// linkDay names a row of link_days.
type linkDay struct {
	key       linkkey.Key
	day, slot int32
}

// unfolded is what a linkDay has not folded yet.
type unfolded struct{ packs, clicks int32 }

func linkDayOf(r *analytics.Run) linkDay { return linkDay{r.Link.Key, period.DayOf(r.Start()), r.Slot} }

// countRuns adds runs to link_days and chooses their slots. It returns rows that are due to be folded.
func countRuns(ctx context.Context, tx pgx.Tx, runs []*analytics.Run) ([]linkDay, error) {
	due := map[linkDay]int32{}
	for pending := runs; len(pending) > 0; {
		// A statement can change a row only once.
		var round []*analytics.Run
		for i, r := range pending {
			if i == 0 || r.Link != pending[i-1].Link || period.DayOf(r.Start()) != period.DayOf(pending[i-1].Start()) {
				round = append(round, r)
			}
		}
		counted, err := upsertDays(ctx, tx, round)
		if err != nil {
			return nil, err
		}
		var left []*analytics.Run
		for _, r := range pending {
			if len(round) == 0 || r != round[0] {
				left = append(left, r)
				continue
			}
			round = round[1:]
			if loose, ok := counted[linkDayOf(r)]; !ok { // the row has another campaign or other tags
				r.Slot += analytics.Lanes
				left = append(left, r)
			} else if loose.packs >= foldAtPacks || loose.clicks >= foldAtClicks {
				due[linkDayOf(r)] = loose.clicks
			}
		}
		pending = left
	}
	// Links that start together fall due together. Twice the average rate spreads
	// them over several transactions, and still keeps up.
	rows := slices.SortedFunc(maps.Keys(due), func(a, b linkDay) int { return cmp.Compare(due[b], due[a]) })
	return rows[:min(len(rows), 64+2*len(runs)/foldAtPacks)], nil
}

const upsertDaysSQL = `
	INSERT INTO link_days AS d (code, domain_id, workspace_id, campaign, tags, day, slot, clicks, bots,
		clicks_by_quarter, bots_by_quarter, loose_packs, loose_clicks, loose_from, suspected, first_at, last_at)
	SELECT code, domain_id, workspace_id, campaign, tags::text[], quarter / 96, slot, clicks, bots,
		array_fill(clicks, '{1}', ARRAY[quarter]), array_fill(bots, '{1}', ARRAY[quarter]),
		packs, CASE WHEN packs > 0 THEN clicks + bots ELSE 0 END, CASE WHEN packs > 0 THEN start END,
		nullif(suspected, 0), nullif(first_at, 0), nullif(last_at, 0)
	FROM unnest($1::text[], $2::integer[], $3::integer[], $4::text[], $5::text[], $6::integer[],
		$7::integer[], $8::integer[], $9::integer[], $10::integer[], $11::bigint[],
		$12::bigint[], $13::bigint[], $14::bigint[])
		AS r(code, domain_id, workspace_id, campaign, tags, quarter, slot, clicks, bots, packs,
			start, suspected, first_at, last_at)
	ON CONFLICT (code, domain_id, day, slot) DO UPDATE SET
		clicks = d.clicks + excluded.clicks,
		bots = d.bots + excluded.bots,
		clicks_by_quarter[array_lower(excluded.clicks_by_quarter, 1)] =
			coalesce(d.clicks_by_quarter[array_lower(excluded.clicks_by_quarter, 1)], 0) + excluded.clicks,
		bots_by_quarter[array_lower(excluded.bots_by_quarter, 1)] =
			coalesce(d.bots_by_quarter[array_lower(excluded.bots_by_quarter, 1)], 0) + excluded.bots,
		loose_packs = d.loose_packs + excluded.loose_packs,
		loose_clicks = d.loose_clicks + excluded.loose_clicks,
		loose_from = least(d.loose_from, excluded.loose_from),
		suspected = coalesce(d.suspected + excluded.suspected, d.suspected, excluded.suspected),
		first_at = least(d.first_at, excluded.first_at),
		last_at = greatest(d.last_at, excluded.last_at)
	WHERE d.campaign IS NOT DISTINCT FROM excluded.campaign AND d.tags IS NOT DISTINCT FROM excluded.tags
	RETURNING code, domain_id, day, slot, loose_packs, loose_clicks`

// upsertDays returns the rows that took their run.
func upsertDays(ctx context.Context, tx pgx.Tx, runs []*analytics.Run) (map[linkDay]unfolded, error) {
	n := len(runs)
	numbers := func() []int32 { return make([]int32, n) }
	domains, workspaces, quarters, slots := numbers(), numbers(), numbers(), numbers()
	clicks, bots, packs := numbers(), numbers(), numbers()
	codes, campaigns, tags, starts := make([]string, n), make([]*string, n), make([]*string, n), make([]int64, n)
	suspected, firsts, lasts := make([]int64, n), make([]int64, n), make([]int64, n)
	for i, r := range runs {
		total := analytics.TotalOf(r.Clicks)
		codes[i], domains[i], workspaces[i] = r.Link.Key.Code, int32(r.Link.Key.Domain), r.Link.Workspace
		campaigns[i], tags[i] = r.Link.Campaign, r.Link.TagsLiteral
		starts[i], quarters[i], slots[i] = r.Start(), period.QuarterOf(r.Start()), r.Slot
		clicks[i], bots[i] = int32(total.Clicks), int32(total.Bots)
		people := analytics.ActivityOf(r.Clicks)
		suspected[i], firsts[i], lasts[i] = people.Suspected, people.First, people.Last
		if !r.Expired {
			packs[i] = int32((len(r.Clicks) + analytics.MaxPackClicks - 1) / analytics.MaxPackClicks)
		}
	}
	rows, _ := tx.Query(ctx, upsertDaysSQL,
		codes, domains, workspaces, campaigns, tags, quarters, slots, clicks, bots, packs, starts, suspected,
		firsts, lasts)
	counted := make(map[linkDay]unfolded, n)
	var row linkDay
	var loose unfolded
	columns := []any{&row.key.Code, &row.key.Domain, &row.day, &row.slot, &loose.packs, &loose.clicks}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		counted[row] = loose
		return nil
	})
	return counted, err
}

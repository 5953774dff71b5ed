package storetest

import (
	"testing"

	"pipit/control/internal/analytics"
	"pipit/shared/wire"
)

func TestACampaignHasNoneOfARemovedNamesakesClicks(t *testing.T) {
	f := newFixture(t)
	link := f.link(1, 1, "sale")
	f.exec(`UPDATE links SET campaign = 'spring'`)
	f.exec(`INSERT INTO campaigns (workspace_id, name) VALUES (1, 'spring')`)
	must(t, f.Ingest(t.Context(), []wire.Batch{f.batch(visit(link, f.clock), visit(link, f.clock))}))
	f.exec(`INSERT INTO removed_campaigns VALUES (1, 'spring', 1)`)
	must(t, f.Ingest(t.Context(), []wire.Batch{f.batch(visit(link, f.clock))}))

	label, err := f.CampaignLabel(t.Context(), 1, "spring")
	must(t, err)
	query := analytics.Query{Scope: analytics.Scope{Workspace: 1, Campaign: label}}
	stats := f.stats(query)
	top, err := f.Top(t.Context(), query, 10)
	must(t, err)
	if all := f.stats(ofWorkspace()).Clicks; stats.Clicks != 1 || len(top) != 1 || top[0].Clicks != 1 || all != 3 {
		t.Errorf("the campaign has %d clicks and the top links %v, and the workspace %d clicks", stats.Clicks, top, all)
	}
}

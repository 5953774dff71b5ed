package storetest

import (
	"slices"
	"testing"
	"time"

	"pipit/control/internal/analytics"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestGoneVisitsCountOnceAndApartFromClicks(t *testing.T) {
	f := newFixture(t)
	spent, foreign := f.link(1, 1, "spent"), f.link(2, 2, "foreign")
	first := f.batch(visit(spent, f.clock))
	first.Gone = []wire.GoneVisits{
		{Link: spent, Count: 3}, {Link: foreign, Count: 50},
		{Link: linkkey.Key{Domain: 1, Code: "unknown"}, Count: 1}, {Link: linkkey.Key{Code: "\x00"}, Count: 1},
	}
	must(t, f.Ingest(t.Context(), []wire.Batch{first, first}))
	f.exec(`UPDATE links SET campaign = 'spring', tags = '{sms}' WHERE code = 'spent'`)
	second := f.batch()
	second.Gone = []wire.GoneVisits{{Link: spent, Count: 4}}
	must(t, f.instance().Ingest(t.Context(), []wire.Batch{first, second}))

	if got := f.stats(ofLink(spent)); got.Gone != 7 || got.Clicks != 1 || got.Bots != 0 {
		t.Errorf("the link has %d 410s, %d clicks and %d bots, want 7, 1 and 0", got.Gone, got.Clicks, got.Bots)
	}
	for _, c := range []struct {
		query analytics.Query
		want  int64
	}{
		{ofWorkspace(), 7},
		{analytics.Query{Scope: analytics.Scope{Workspace: 2, Domain: 2}}, 50},
		{analytics.Query{Scope: analytics.Scope{Workspace: 1, Campaign: "spring", Tag: "sms"}}, 4},
		{analytics.Query{Scope: analytics.Scope{Workspace: 1}, To: f.clock}, 0},
		{analytics.Query{Scope: analytics.Scope{Workspace: 1}, From: f.clock.Add(15 * time.Minute)}, 0},
		{analytics.Query{Scope: analytics.Scope{Workspace: 1}, Filters: map[string]string{"os": "linux"}}, 0},
	} {
		if got := f.stats(c.query).Gone; got != c.want {
			t.Errorf("%+v has %d 410s, want %d", c.query, got, c.want)
		}
	}
	gone, err := f.Gone(t.Context(), []linkkey.Key{foreign, f.link(1, 1, "live"), spent})
	if must(t, err); !slices.Equal(gone, []int64{50, 0, 7}) {
		t.Errorf("the links have %v 410s", gone)
	}
}

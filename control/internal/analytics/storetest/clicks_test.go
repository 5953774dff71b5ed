package storetest

import (
	"testing"
	"time"
)

func TestSingleClicksArePagedByExternalID(t *testing.T) {
	f := newFixture(t)
	wanted, other := f.link(1, 1, "o'neil"), f.link(1, 1, "other")
	f.exec(`UPDATE links SET external_id = code`)
	for i := range 3 {
		at := f.clock.Add(-time.Duration(i) * time.Hour)
		f.ingest(visit(wanted, at), visit(other, at))
	}
	query := ofWorkspace()
	query.ExternalID = wanted.Code
	first, cursor, err := f.Clicks(t.Context(), query, "", 2)
	must(t, err)
	rest, cursor, err := f.Clicks(t.Context(), query, cursor, 2)
	must(t, err)
	if len(first) != 2 || len(rest) != 1 || cursor != "" {
		t.Errorf("the pages have %d and %d clicks, and then %q", len(first), len(rest), cursor)
	}
	for _, c := range append(first, rest...) {
		if c.Key != wanted {
			t.Errorf("got a click of %s", c.Key)
		}
	}
}

package storetest

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"pipit/control/internal/analytics"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/geo"
	"pipit/shared/wire"
)

func TestBerlinHasADayOf23HoursAndOneOf25(t *testing.T) {
	f := newFixture(t)
	key := f.link(1, 1, "x")
	f.clock = moment("2026-11-01T00:00:00Z")
	for from, want := range map[string][]int64{"2026-03-28T00:00:00+01:00": {24, 23, 24}, "2026-10-24T00:00:00+02:00": {24, 25, 24}} {
		q := ofLink(key)
		q.From, q.Interval, q.TZ = moment(from), "day", "Europe/Berlin"
		q.To = q.From.Add(time.Duration(48+want[1]) * time.Hour)
		var clicks []wire.Click
		for at := q.From.Add(-day); at.Before(q.To.Add(day)); at = at.Add(time.Hour) {
			clicks = append(clicks, visit(key, at))
		}
		f.ingest(clicks...)
		var got []int64
		for _, point := range f.stats(q).Series {
			got = append(got, point.Clicks)
		}
		if !slices.Equal(got, want) {
			t.Errorf("from %s: got %v, want %v", from, got, want)
		}
	}
}

func TestBadQuestionsNameTheirField(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		field string
		query analytics.Query
	}{
		{"tz", analytics.Query{TZ: "Mars/Olympus"}},
		{"interval", analytics.Query{Interval: "minute"}},
		{"interval", analytics.Query{Interval: "hour", From: f.clock.Add(-(analytics.MaxPoints + 1) * time.Hour), To: f.clock}},
		{"to", analytics.Query{From: f.clock, To: f.clock}},
		{"to", analytics.Query{To: time.Unix(1<<40, 0)}},
		{"from", analytics.Query{From: moment("0500-01-01T00:00:00Z")}},
		{"filter", analytics.Query{Filters: map[string]string{"colour": "red"}}},
		{"tag", analytics.Query{Scope: analytics.Scope{Tag: "\x00"}}},
		{"campaign", analytics.Query{Scope: analytics.Scope{Campaign: "\xff"}}},
		{"", analytics.Query{Interval: "hour", From: f.clock.Add(-analytics.MaxPoints * time.Hour), To: f.clock}},
		{"", analytics.Query{From: moment("1900-01-01T00:00:00Z"), TZ: "Asia/Kathmandu"}},
		{"", analytics.Query{To: moment("1950-01-01T00:00:00Z")}},
		{"", analytics.Query{From: f.clock.Add(day)}},
	} {
		if _, err := f.Stats(t.Context(), c.query); faultyField(err) != c.field || c.field == "" && err != nil {
			t.Errorf("%+v: got %v, want a fault in %q", c.query, err, c.field)
		}
	}
	if _, _, err := f.Clicks(t.Context(), ofWorkspace(), "nonsense", 1); faultyField(err) != "cursor" {
		t.Errorf("got %v", err)
	}
	if _, err := f.Top(t.Context(), ofWorkspace(), 0); faultyField(err) != "limit" {
		t.Errorf("got %v", err)
	}
}

func TestAnotherWorkspacesLinkIsNotFound(t *testing.T) {
	f := newFixture(t)
	q := ofLink(f.link(2, 1, "theirs"))
	_, statsErr := f.Stats(t.Context(), q)
	_, topErr := f.Top(t.Context(), q, 1)
	_, _, clicksErr := f.Clicks(t.Context(), q, "", 1)
	for _, err := range []error{statsErr, topErr, clicksErr} {
		if !problem.Is(err, problem.KindNotFound) {
			t.Errorf("got %v", err)
		}
	}
}

func TestMissesBelongToTheDomainsOwner(t *testing.T) {
	f := newFixture(t)
	batch := f.batch()
	batch.Misses = []wire.Misses{{Domain: 1, Count: 3}, {Domain: 2, Count: 5}}
	must(t, f.Ingest(t.Context(), []wire.Batch{batch}))
	for scope, want := range map[analytics.Scope]int64{
		{Workspace: 1}: 3, {Workspace: 2, Domain: 2}: 5, {Workspace: 1, Domain: 2}: 0, {Workspace: 1, Tag: "a"}: 0,
	} {
		if got := f.stats(analytics.Query{Scope: scope}).Misses; got != want {
			t.Errorf("%+v: got %d, want %d", scope, got, want)
		}
	}
	if got := f.stats(analytics.Query{Scope: analytics.Scope{Workspace: 1}, To: f.clock}).Misses; got != 0 {
		t.Errorf("got %d misses before there were any", got)
	}
}

func TestManyValuesEndInOtherAndStillAddUp(t *testing.T) {
	f := newFixture(t)
	key := f.link(1, 1, "x")
	var clicks []wire.Click
	for i := range 3000 {
		c := visit(key, f.clock)
		c.Source = []byte([]string{"mail", analytics.Other, fmt.Sprint("spam", i)}[i%3])
		clicks = append(clicks, c)
	}
	f.ingest(clicks...)
	stats := f.stats(ofWorkspace())
	channels := stats.Breakdowns["channel"]
	if len(channels) != analytics.MaxListedValues+1 || channels[0] != (analytics.Share{Value: "mail", Clicks: 1000}) || channels[analytics.MaxListedValues] != (analytics.Share{Value: analytics.Other, Clicks: 2000 - (analytics.MaxListedValues - 1)}) {
		t.Errorf("got %v", channels)
	}
	if !strings.Contains(strings.Join(stats.Notes, " "), "too many values of channel") {
		t.Errorf("got the notes %q", stats.Notes)
	}
}

func TestTheEdgesCountryWinsOverTheLocationFile(t *testing.T) {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	must(t, err)
	must(t, tree.Insert(&net.IPNet{IP: net.IP{10, 0, 0, 0}, Mask: net.CIDRMask(8, 32)}, mmdbtype.Map{
		"country_code": mmdbtype.String("DE"), "state1": mmdbtype.String("Bavaria"), "city": mmdbtype.String("Munich"),
	}))
	file, err := os.Create(filepath.Join(t.TempDir(), "places.mmdb"))
	must(t, err)
	_, err = tree.WriteTo(file)
	must(t, err)
	must(t, file.Close())
	f := newFixture(t)
	f.geo, err = geo.Open(file.Name())
	must(t, err)
	f.restart()

	key := f.link(1, 1, "x")
	for _, country := range []string{"", "XX", "DE", "FR"} {
		c := visit(key, f.clock)
		c.Country = []byte(country)
		f.ingest(c)
	}
	stats := f.stats(ofLink(key))
	if !slices.Equal(stats.Breakdowns["country"], []analytics.Share{{Value: "DE", Clicks: 3}, {Value: "FR", Clicks: 1}}) ||
		!slices.Equal(stats.Breakdowns["city"], []analytics.Share{{Value: "Munich", Clicks: 3}, {Value: analytics.Unknown, Clicks: 1}}) || len(stats.Notes) > 0 {
		t.Errorf("got %+v", stats)
	}
	c := visit(key, f.clock)
	c.Addr = netip.MustParseAddr("2001:db8::1")
	f.ingest(c)
	if notes := f.stats(ofLink(key)).Notes; len(notes) != 1 || !strings.Contains(notes[0], "not in the location file") {
		t.Errorf("got the notes %q", notes)
	}
}

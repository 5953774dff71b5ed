package storetest

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/chstore"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestUsersTextStaysText(t *testing.T) {
	f := newFixture(t)
	texts := []string{`it's`, `back\`, `\x41`, `A`, `') OR ('1' = '1`, `{a:String} $1 @tag ? %s`, `"a", {b}; -- /*`, `a link 1:A`, `語🙂`}
	var clicks []wire.Click
	for _, text := range texts {
		c := visit(f.link(1, 1, text), f.clock)
		c.Source = []byte(url.QueryEscape(text))
		clicks = append(clicks, c)
	}
	f.exec(`UPDATE links SET campaign = code, tags = ARRAY[code::text], external_id = code`)
	f.ingest(clicks...)
	for _, text := range texts {
		key := linkkey.Key{Domain: 1, Code: text}
		for _, q := range []analytics.Query{
			ofLink(key), {Scope: analytics.Scope{Workspace: 1, Campaign: text}}, {Scope: analytics.Scope{Workspace: 1, Tag: text}},
			{Scope: analytics.Scope{Workspace: 1}, Filters: map[string]string{"channel": text}},
		} {
			top, err := f.Top(t.Context(), q, 10)
			must(t, err)
			page, _, err := f.Clicks(t.Context(), q, "", 10)
			must(t, err)
			if channels := f.stats(q).Breakdowns["channel"]; !slices.Equal(channels, []analytics.Share{{Value: text, Clicks: 1}}) ||
				!slices.Equal(top, []analytics.TopLink{{Key: key, Clicks: 1, Bots: 0}}) || len(page) != 1 || page[0].ExternalID != text {
				t.Errorf("%+v: got %v, %v and %v", q, channels, top, page)
			}
		}
	}
}

func TestFiltersIgnoreCaseInEveryScript(t *testing.T) {
	f := newFixture(t)
	c := visit(f.link(1, 1, "x"), f.clock)
	c.Referrer, c.Source = []byte("https://οδος.münchen.example/"), []byte("Mail")
	f.ingest(c)
	for filter, want := range map[[2]string]int64{
		{"referrer", "ΟΔΟΣ.MÜNCHEN.example"}: 1, {"referrer", "οδος.munchen.example"}: 0, {"referrer", "οδος"}: 0,
		{"referrer", ".*"}: 0, {"referrer", "(\xff\x00"}: 0, {"referrer", strings.Repeat("k", 100_000)}: 0,
		{"channel", "Mail"}: 1, {"channel", "mail"}: 0, {"channel", "\xff\x00"}: 0,
	} {
		q := ofWorkspace()
		q.Filters = map[string]string{filter[0]: filter[1]}
		if got := f.stats(q).Clicks; got != want {
			t.Errorf("%.40q: got %d, want %d", filter, got, want)
		}
	}
}

// crowd has each of the visitors from first up to last click once, at a moment.
func (f *fixture) crowd(key linkkey.Key, at time.Time, first, last int) {
	f.t.Helper()
	clicks := slices.Repeat([]wire.Click{visit(key, at)}, last-first)
	for i := range clicks {
		clicks[i].Addr = address(first + i)
	}
	f.ingest(clicks...)
}

func TestManyVisitorsAreCountedOverAnyRange(t *testing.T) {
	f := newFixture(t)
	key, yesterday := f.link(1, 1, "x"), f.clock.Add(-day)
	for first := 0; first < 24_000; first += 8_000 { // each small enough to be sparse, and together not
		f.crowd(key, yesterday, first, first+8_000)
	}
	f.crowd(key, f.clock.Add(-2*time.Minute), 20_000, 23_000)
	f.crowd(key, f.clock.Add(-time.Minute), 20_000, 50_000)
	if f.clickHouseURL != "" {
		must(t, f.clickHouse().Exec(t.Context(), `OPTIMIZE TABLE visitors FINAL`))
	}
	for _, c := range []struct {
		from, to time.Time
		filters  map[string]string
		want     float64
	}{
		{want: 50_000},
		{to: yesterday.Add(time.Hour), want: 24_000},
		{from: f.clock.Add(-time.Hour), want: 30_000},
		{from: f.clock.Add(-time.Hour), to: f.clock.Add(-time.Minute), want: 3_000},
		{filters: map[string]string{"os": "linux"}, want: 50_000},
	} {
		q := ofLink(key)
		q.From, q.To, q.Filters = c.from, c.to, c.filters
		if got := f.stats(q).Visitors; math.Abs(float64(got)/c.want-1) > 0.02 {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestTotalsAnswerInTheOrderOfALongList(t *testing.T) {
	f := newFixture(t)
	key := f.link(1, 1, "x")
	f.clickTimes(key, 3)
	keys, want := make([]linkkey.Key, chstore.LinksPerQuery+2), make([]analytics.Total, chstore.LinksPerQuery+2)
	for i := range keys {
		keys[i] = linkkey.Key{Domain: 1, Code: fmt.Sprint(strings.Repeat("語", 20), i)}
	}
	for _, i := range []int{1, 2, chstore.LinksPerQuery + 1} {
		keys[i], want[i] = key, analytics.Total{Clicks: 3}
	}
	got, err := f.Totals(t.Context(), keys)
	must(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("got %d totals, starting with %v", len(got), got[:3])
	}
}

package dashboard

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"pipit/control/internal/analytics"
	"pipit/control/internal/web/dashboard/chart"
)

const topLinks, maxBars = 20, 50

type total struct {
	Name, Help, Change string
	Value              int64
	Rose               bool
}

func totals(a *answers) []total {
	all := []total{
		{Name: "Clicks", Help: "By people", Value: a.now.Clicks},
		{Name: "Visitors", Help: "Distinct people, within 2%", Value: a.now.Visitors},
		{Name: "Bots", Help: "Crawlers, link previews and other programs", Value: a.now.Bots},
	}
	if a.now.Suspected > 0 {
		all = append(all, total{Name: "Suspected", Help: "Clicks that may be by scanners", Value: a.now.Suspected})
	}
	if a.now.Gone > 0 {
		all = append(all, total{Name: "Gone", Help: "Visits that got 410 from an ended link", Value: a.now.Gone})
	}
	if a.before == nil {
		return all
	}
	for i, before := range []int64{a.before.Clicks, a.before.Visitors, a.before.Bots} {
		if t := &all[i]; before > 0 && t.Value != before {
			t.Rose, t.Change = t.Value > before, percent(math.Abs(float64(t.Value-before))/float64(before))
		}
	}
	return all
}

// panel is a ranked list.
type panel struct {
	Key, Name string
	Bars      []bar
}

type bar struct {
	Label, Mark, Note string
	Href              string // empty for what cannot be a filter
	Clicks            int64
	Share             float64
	Width             chart.Percent
}

func (p *panel) sum() (clicks int64) {
	for _, b := range p.Bars {
		clicks += b.Clicks
	}
	return clicks
}

// scale sizes the bars against the longest, and gives each its share of all clicks.
func (p *panel) scale(all int64) {
	var longest int64
	for _, b := range p.Bars {
		longest = max(longest, b.Clicks)
	}
	for i := range p.Bars {
		b := &p.Bars[i]
		b.Width, b.Share = chart.Of(b.Clicks, longest), float64(chart.Of(b.Clicks, all))/100
	}
}

var dimensionNames = map[string]string{
	"referrer": "Referrers", "channel": "Channels", "rule": "Rules", "country": "Countries",
	"region": "Regions", "city": "Cities", "language": "Languages",
	"device": "Devices", "browser": "Browsers", "os": "Systems", "suspected": "Suspected",
}

func (v *visit) cards(a *answers, withLinks bool) (cards [][]panel) {
	groups := [][]string{
		{"referrer", "channel"}, {"country", "region", "city", "language"}, {"device", "browser", "os"},
	}
	if a.now.Suspected > 0 {
		groups[2] = append(groups[2], "suspected")
	}
	if withLinks {
		top := panel{Key: "link", Name: "Top links"}
		for _, l := range a.top {
			href := v.With("/analytics", "domain", l.Domain, "code", l.Code, "campaign", "", "tag", "")
			if _, err := v.d.Domains.Find(v.ctx, v.Actor, l.Domain); err != nil {
				href = "" // the link's page went with its domain
			}
			top.Bars = append(top.Bars, bar{Label: bare(l.ShortURL), Note: l.Title, Clicks: l.Clicks, Href: href})
		}
		if rest := a.now.Clicks - top.sum(); len(a.top) == topLinks && rest > 0 {
			top.Bars = append(top.Bars, bar{Label: "Other", Clicks: rest})
		}
		top.scale(a.now.Clicks)
		cards, groups[0] = append(cards, []panel{top}), append(groups[0], "rule")
	} else {
		groups = append(groups, []string{"rule"})
	}
	for _, group := range groups {
		var card []panel
		for _, dimension := range group {
			card = append(card, v.breakdown(dimension, &a.now.Stats))
		}
		cards = append(cards, card)
	}
	return cards
}

func (v *visit) breakdown(dimension string, stats *analytics.Stats) panel {
	p, shares := panel{Key: dimension, Name: dimensionNames[dimension]}, stats.Breakdowns[dimension]
	for _, share := range folded(shares) {
		b := bar{Label: valueName(dimension, share.Value), Clicks: share.Clicks}
		if share.Value != analytics.Other {
			b.Href = v.With("/analytics", dimension, share.Value)
		}
		if dimension == "country" && len(share.Value) == 2 {
			b.Mark = share.Value
		}
		p.Bars = append(p.Bars, b)
	}
	p.scale(p.sum()) // imported clicks are in no breakdown
	return p
}

// folded sums the shares that have no room into one, so that a list adds up.
func folded(shares []analytics.Share) []analytics.Share {
	if len(shares) <= maxBars {
		return shares
	}
	rest := analytics.Share{Value: analytics.Other}
	for _, share := range shares[maxBars:] {
		rest.Clicks += share.Clicks
	}
	return append(slices.Clip(shares[:maxBars]), rest)
}

// spellings has Pipit's own values by dimension. In another dimension the same word is a visitor's or a user's.
var spellings = map[string]map[string]string{
	"referrer": {analytics.Direct: "Direct"},
	"channel":  {analytics.Direct: "Direct", "qr": "QR code"},
	"rule":     {analytics.DefaultRule: "No rule"},
	"device":   {"tv": "TV"},
	"os":       {"ios": "iOS", "macos": "macOS", "chromeos": "ChromeOS", "harmonyos": "HarmonyOS"},
	"suspected": {
		"no": "Not suspected", "headers": "Lacks a browser's headers", "hosting": "From a hosting network",
		"burst": "Many links within seconds",
	},
}

// valueName words a dimension's value for people.
func valueName(dimension, value string) string {
	switch spelling := spellings[dimension][value]; {
	case spelling != "":
		return spelling
	case value == analytics.Other, value == analytics.Unknown && dimension != "channel" && dimension != "rule":
		return capital(value)
	case dimension == "country":
		if region, err := language.ParseRegion(value); err == nil {
			return cmp.Or(display.English.Regions().Name(region), value)
		}
	case dimension == "language":
		if tag, err := language.Parse(value); err == nil {
			return cmp.Or(display.English.Tags().Name(tag), value)
		}
	case dimension == "device" || dimension == "os" || dimension == "browser":
		return capital(value)
	}
	return value
}

type activeFilter struct{ Key, Name, Value, Label, Without string }

func (v *visit) activeFilters(path string) (filters []activeFilter) {
	for _, key := range append([]string{"campaign", "tag", "domain"}, analytics.Filters...) {
		if value := v.Query(key); value != "" && (key != "domain" || v.Query("code") == "") {
			name := cmp.Or(map[string]string{"os": "System"}[key], capital(key))
			f := activeFilter{key, name, value, value, v.With(path, key, "", "cursor", "")}
			if dimensionNames[key] != "" {
				f.Label = valueName(key, value)
			}
			filters = append(filters, f)
		}
	}
	return filters
}

package campaigns

import (
	"cmp"
	"slices"
	"testing"

	"pipit/control/internal/links"
	"pipit/shared/behaviour"
)

func TestRetarget(t *testing.T) {
	const site = "https://example.com"
	routed := func(path string) behaviour.Options {
		return behaviour.Options{Rules: []behaviour.Rule{{Split: []behaviour.Variant{{URL: site + path}}}}}
	}
	for _, c := range []struct {
		from, id, to string
		keepQuery    bool
		options      behaviour.Options
		want, note   string // want is from if empty
	}{
		{from: "/u/7", id: "7", to: "/v/{id}", want: "/v/7"},
		{from: "/old", id: "a b/&", to: "/v?u={ ID }&c={code}", want: "/v?u=a%20b%2F%26&c=sale"},
		{from: "/old", id: "7", to: "/ä/{external_id}", want: "/%C3%A4/7"},
		{from: "/old?u=1&x=2", id: "7", to: "/v?u={id}", keepQuery: true, want: "/v?u=7&x=2"},
		{from: "/old?qr=1&a=2", to: "/v", keepQuery: true, want: "/v?qr=1&a=2"},
		{from: "/old", to: "/v/{id}", note: noID},
		{from: "/old", id: "..", to: "/v/{id}", note: noID},
		{from: "/u/a%20b.html", id: "a b", to: "/v", keepQuery: true, note: idInPath},
		{from: "/u/7", id: "7", to: "/v/2027", keepQuery: true, note: idInPath},
		{from: "/2027?u=7", id: "7", to: "/v", keepQuery: true, want: "/v?u=7"},
		{from: "/u/7", id: "7", to: "/v", want: "/v"},
		{from: "/old", to: "/v?k={keyword}", want: "/v?k={keyword}", note: braces},
		{from: "/old?u=1", to: "/v", options: routed("/old/?b"), want: "/v", note: oldPage},
		{from: "/old", to: "/v", options: behaviour.Options{FallbackURL: site + "/old"}, want: "/v", note: oldPage},
		{from: "/old", to: "/v", options: behaviour.Options{FallbackURL: site + "/over"}, want: "/v"},
		{from: "/old", to: "/v", options: routed("/app"), want: "/v", note: otherRules},
		{from: "/old", to: "/v", options: routed("/v?b"), want: "/v"},
	} {
		order := Order{Action: "retarget", URL: site + c.to, KeepQuery: c.keepQuery}
		if _, err := order.checkTarget(); err != nil {
			t.Fatalf("%s: %v", c.to, err)
		}
		l := links.Link{Spelling: "sale"}
		l.Settings = links.Settings{URL: site + c.from, ExternalID: c.id, Options: c.options}
		notes, err := order.retarget(&l)
		if err != nil || l.URL != site+cmp.Or(c.want, c.from) || cmp.Or(notes...) != c.note {
			t.Errorf("%+v: got %s, %q, %v", c, l.URL, notes, err)
		}
	}
}

func TestALinksValueCannotChooseTheHost(t *testing.T) {
	for _, address := range []string{"https://{id}.example.com/", "https://example.com{id}", "{id}", "{id}://x/"} {
		if _, err := (&Order{URL: address}).checkTarget(); err == nil {
			t.Errorf("%s is accepted", address)
		}
	}
}

func TestDestinationsThatBecomeTheSameAreCounted(t *testing.T) {
	var effects []effect
	for _, s := range []Sample{{"a", "/u/1", "/v"}, {"b", "/u/2", "/v"}, {"c", "/x", "/y"}, {"d", "/x", "/y"}} {
		effects = append(effects, effect{Sample: s})
	}
	want := []Note{{Kind: merged, Links: 4, Example: "a", Text: noteTexts[merged]}}
	if got := withNotes(withNotes(nil, effects), effects); !slices.Equal(got, want) {
		t.Errorf("two steps give %+v", got)
	}
}

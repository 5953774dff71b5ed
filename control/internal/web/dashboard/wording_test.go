package dashboard

import (
	"net/url"
	"testing"

	"pipit/control/internal/analytics"
)

func TestMessagesUseThePagesWords(t *testing.T) {
	v := &visit{Form: url.Values{"code": {"spring "}, "title": {"max_clicks"}}}
	for message, want := range map[string]string{
		"spring is taken":                    "spring is taken.",
		"nothing was done":                   "Nothing was done.",
		"because rules[1] has no condition":  "Because Rule 2 has no condition.",
		"rules[0].split[2].url: has no host": "Variant 3 of Rule 1: has no host.",
		"must be after starts_at":            "Must be after “Starts”.",
		`"a starts_at b" and max_clicks`:     `"a starts_at b" and max_clicks.`,
		"see https://example.com/starts_at":  "See https://example.com/starts_at.",
	} {
		if got := v.Say(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAVisitorsWordIsNotTakenForPipitsOwn(t *testing.T) {
	for _, c := range [][3]string{
		{"channel", "default", "default"}, {"channel", "tv", "tv"}, {"channel", "unknown", "unknown"},
		{"rule", "default", "No rule"}, {"rule", "qr", "qr"}, {"device", "tv", "TV"}, {"city", "unknown", "Unknown"},
	} {
		if got := valueName(c[0], c[1]); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestALongBreakdownAddsUp(t *testing.T) {
	shares := make([]analytics.Share, 60)
	for i := range shares {
		shares[i].Clicks = 2
	}
	got := folded(shares)
	if len(got) != maxBars+1 || got[maxBars] != (analytics.Share{Value: analytics.Other, Clicks: 20}) {
		t.Errorf("got %v", got[maxBars:])
	}
}

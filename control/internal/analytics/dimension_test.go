package analytics

import (
	"strings"
	"testing"
)

func TestHeadersBecomeValues(t *testing.T) {
	referrer := func(header []byte) string { return referrerOf(originOf(header)) }
	for _, c := range []struct {
		read         func([]byte) string
		header, want string
	}{
		{countryOf, "de", "DE"},
		{countryOf, "XX", ""},
		{countryOf, "T1", ""},
		{languageOf, "ZH-hant-tw,en;q=0.5", "zh-Hant-TW"},
		{languageOf, "", Unknown},
		{referrer, "https://News.example.:8443/%zz?private", "news.example"},
		{referrer, "http://[", Unknown},
		{referrer, "", Direct},
		{channelOf, "news+letter%0a", "news letter"},
		{channelOf, "100%", "100%"},
		{channelOf, "+", Direct},
		{ruleOf, strings.Repeat("語", 200), strings.Repeat("語", MaxValueRunes)},
		{ruleOf, "", DefaultRule},
	} {
		if got := c.read([]byte(c.header)); got != c.want {
			t.Errorf("%q: got %q, want %q", c.header, got, c.want)
		}
	}
}

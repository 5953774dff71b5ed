package linkkey

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func means(path, code string) bool {
	return slices.Contains(Candidates("/"+url.PathEscape(path), false), Candidate{Code: code})
}

func TestWhatTextLeavesAfterACodeIsForgiven(t *testing.T) {
	for _, left := range []string{
		"\u200b", "\u200e", "\u200f", "\u061c", "\u2069", "\u202c", "\ufeff", "\u00ad", "\u200d", "\u2060", "\ufe0f",
		"\ufffc", "\u3164", "\u3000", "\u202f", "\r\n", "،", "؟", "۔", "।", "։", "።", "»", "“", "—", "．", ">",
		"\u200f).\u200e", strings.Repeat("\u200b", 50),
	} {
		if !means("sale"+left, "sale") {
			t.Errorf("%+q is not forgiven", left)
		}
	}
}

func TestAnotherCodeIsNotForgiven(t *testing.T) {
	const england = "🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"
	for path, code := range map[string]string{
		"sale-": "sale", "sale_": "sale", "sale+": "sale", "sale🍕": "sale", "AT&T": "AT", "sale\x00": "sale",
		"👍🏽": "👍", england: "🏴", "1️⃣": "1", "👩‍👧": "👩👧", "का": "क",
	} {
		if means(path, code) {
			t.Errorf("%+q means %+q", path, code)
		}
	}
}

func TestEverySpellingOfAnEmojiMeansEveryOther(t *testing.T) {
	// + is the emoji selector, - the text selector, and = the joiner.
	spell := strings.NewReplacer("+", "\ufe0f", "-", "\ufe0e", "=", "\u200d")
	for _, group := range []string{
		"❤ ❤+ ❤-", "i❤ny i❤+ny", "⭐ ⭐+", "👍 👍+", "ℹ ℹ+", "‼ ‼+", "1\u20e3 1+\u20e3", "🏳=🌈 🏳+=🌈",
		"👁=🗨 👁+=🗨 👁=🗨+ 👁+=🗨+", "⛹🏽=♀ ⛹🏽=♀+", "👩=❤=💋=👨 👩=❤+=💋=👨", "🇩🇪🇫🇷❤ 🇩🇪🇫🇷❤+",
		"🍕⭐❤🕶㊗ 🍕⭐❤+🕶+㊗+ 🍕⭐+❤+🕶+㊗+", "2\u20e30\u20e32\u20e37\u20e3 2+\u20e30+\u20e32+\u20e37+\u20e3",
	} {
		all := strings.Fields(spell.Replace(group))
		for _, typed := range all {
			if first := Candidates("/"+typed, false)[0].Code; first != typed {
				t.Errorf("%+q first means %+q", typed, first)
			}
			for _, stored := range all {
				if !means(typed, stored) || !means(typed+").", stored) {
					t.Errorf("%+q does not find %+q", typed, stored)
				}
			}
		}
	}
}

func TestAPathHasFewMeanings(t *testing.T) {
	path := strings.Repeat("/❤⭐🍕", 10) + strings.Repeat(".", 20)
	if got := len(Candidates(path, false)); got != 29 {
		t.Errorf("%d candidates, want the most that there can be, 29", got)
	}
}

func TestUnglue(t *testing.T) {
	for raw, want := range map[string][2]string{
		"/sale&a=1&b=x/y":          {"/sale", "a=1&b=x/y"},
		"/sale&amp;a=1&amp;b=2":    {"/sale", "a=1&b=2"},
		"/sale%3Fa=1%262":          {"/sale", "a=1%262"},
		"/sale%3fa%3D1%26b%3D%252": {"/sale", "a=1&b=%2"},
		"/AT&T":                    {"/AT&T", ""},
	} {
		if path, query := Unglue(raw); [2]string{path, query} != want {
			t.Errorf("%s: got %q and %q, want %q", raw, path, query, want)
		}
	}
}

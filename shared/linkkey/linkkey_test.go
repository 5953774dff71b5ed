package linkkey

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestHashIsStableBecauseSnapshotsStoreIt(t *testing.T) {
	// XXH64("a") is 0xd24ec4f1a98c6e5b; the domain adds one golden ratio.
	const want = 0x70863eab28d6ea70
	if got := (Key{1, "a"}).Hash(); got != want || Hash(1, []byte("a")) != want {
		t.Fatalf("hash = %#x, want %#x", got, uint64(want))
	}
}

func TestCheckCode(t *testing.T) {
	for _, code := range []string{"a", "v1.2", "end.", "a+", "q&a", "a/b/c", "café", "🍕", "👩‍👩‍👧", "❤️", "1️⃣", "👍🏽", "🇩🇪", "短链", "हिन्दी", strings.Repeat("é", 100)} {
		if err := CheckCode(code); err != nil {
			t.Errorf("%q: %v", code, err)
		}
	}
	for _, code := range []string{"", "a?b", "a#b", "/", "/a", "a/", "a//b", ".", "..", "a/../b", "a b", "a%20", "a&b=c", "a\x00", "\xff", "\u200d", "a\u202e", strings.Repeat("a", 101)} {
		if CheckCode(code) == nil {
			t.Errorf("%q was accepted", code)
		}
	}
}

func TestCandidatesComeLongestFirst(t *testing.T) {
	for path, want := range map[string][]Candidate{
		"/sale":          {{"sale", ""}},
		"/sale/":         {{"sale", ""}, {"sale", "/"}},
		"/sale.":         {{"sale.", ""}, {"sale", ""}},
		"/sale).":        {{"sale", ""}},
		"/sale%E3%80%82": {{"sale", ""}},
		"/v1.2":          {{"v1.2", ""}},
		"/cafe%CC%81":    {{"café", ""}},
		"/a/b/c%20d":     {{"a/b", "/c%20d"}, {"a", "/b/c%20d"}},
		"/a/100%":        {{"a", "/100%"}},
		"/a%00":          nil,
		"/%zz":           nil,
		"/":              nil,
	} {
		if got := Candidates(path, false); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestCaseInsensitiveDomainsFoldEveryScript(t *testing.T) {
	for _, pair := range [][2]string{{"SaLe", "sale"}, {"CAFÉ", "cafe\u0301"}, {"ΟΔΟΣ", "οδος"}} {
		if Fold(pair[0], true) != Fold(pair[1], true) || Fold(pair[0], false) == Fold(pair[1], false) {
			t.Errorf("%q must meet on a case-insensitive domain only", pair)
		}
	}
}

func FuzzCandidates(f *testing.F) {
	for _, seed := range []string{"/sale).", "/caf%C3%A9/x/../y", "//", "/%F0%9F%8D%95", "/İ", "/a\u0301"} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, path string, caseInsensitive bool) {
		for _, c := range Candidates(path, caseInsensitive) {
			if CheckCode(c.Code) != nil || !strings.HasSuffix(path, c.Rest) {
				t.Fatalf("%q gave %q", path, c)
			}
			if again := Candidates("/"+url.PathEscape(c.Code), false); len(again) == 0 || again[0].Code != c.Code {
				t.Fatalf("code %q cannot be reached: %q", c.Code, again)
			}
		}
	})
}

package destination

import (
	"slices"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"https://bücher.example/café?a b#c", "example.com:80/x", "mailto:a b@example.com", "myapp://Open/Item",
		`http://0x7f.1\a/../b`, "http://[::1]:80", "//a.xn--pokxncvks", "https://a@b", "javascript:1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := Parse(raw)
		if err != nil {
			return
		}
		if len(u.Location) > MaxBytes || strings.ContainsFunc(u.Location, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q is not fit for a header", u.Location)
		}
		if again, err := Parse(u.Location); err != nil || again.Location != u.Location || again.Host != u.Host {
			t.Fatalf("%+v would be imported as %+v, %v", u, again, err)
		}
		for _, shortLink := range []string{"http://short.example/a/b", "https://short.example/a/b"} {
			opened, err := whatwg.ParseRef(shortLink, u.Location)
			if err != nil {
				if strings.Contains(u.Host, "xn--") { // the library is stricter than the standard
					return
				}
				t.Fatalf("%q: %v", u.Location, err)
			}
			if opened.Scheme() != u.Scheme || opened.Hostname() != u.Host || opened.Username()+opened.Password() != "" || slices.Contains(Unsafe, opened.Scheme()) {
				t.Fatalf("%+v leads from %s to %s", u, shortLink, opened)
			}
		}
	})
}

package destination

import "testing"

func FuzzOrdinaryAgreesWithTheFullParser(f *testing.F) {
	for _, seed := range []string{
		"https://example.com", "http://a-b.example/x/y.html?u=1&f[0]=%zz#top?", "https://a..b/%41//c?", "https://example.com/a/../b", "https://example.com/%2e%2E/b",
		"https://1.2.3.0x4/", "https://-a.b-/~", "https://example.com:443/", "https://a@b/", "https://example.com??#",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if quick, ok := ordinary(text); ok && len(text) <= MaxBytes {
			if full, err := parseFully(text); err != nil || full != quick {
				t.Errorf("%q: read as %+v, and in full as %+v, %v", text, quick, full, err)
			}
		}
	})
}

package destination

import (
	"testing"

	"golang.org/x/net/idna"
)

func TestOnlyHostsThatDeceiveNobodyLeavePunycode(t *testing.T) {
	for host, readable := range map[string]bool{
		"bücher.example": true, "straße.de": true, "blåbær.no": true, "việt.vn": true, "пример.com": true,
		"сахар.рф": true, "例え.jp": true, "コーヒー.jp": true, "한국.kr": true, "مثال.example": true, "भारत.in": true,

		"\u0430pple.com":                     false, // one Cyrillic letter
		"\u0430\u0440\u0440\u04cf\u0435.com": false, // all Cyrillic
		"g\u03bf\u03bfgle.com":               false, // Greek
		"g\u0131thub.com":                    false, // no dot on the i
		"\u1d00pple.com":                     false, // a small capital
		"bank.com\u4e3flogin.example":        false, // a character like a slash
		"bücher.\u0430pple.com":              false,
		"i❤.ws":                              false,
	} {
		stored, err := idna.Punycode.ToASCII(host)
		if err != nil {
			t.Fatal(err)
		}
		want := stored
		if readable {
			want = host
		}
		const rest = ":8443/xn--bcher-kva?a=%C3%BC"
		if got := Readable("https://" + stored + rest); got != "https://"+want+rest || Readable(stored) != want {
			t.Errorf("%s is shown as %s and %s, want %s", host, got, Readable(stored), want)
		}
	}
	for _, same := range []string{"", "https://Example.COM/A", "https://xn--a.example/", "mailto:a@xn--bcher-kva.de"} {
		if got := Readable(same); got != same {
			t.Errorf("%s is shown as %s", same, got)
		}
	}
}

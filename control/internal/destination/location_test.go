package destination

import (
	"strings"
	"testing"
)

func TestPrintableURLsComeBackByteForByte(t *testing.T) {
	for _, raw := range []string{
		"https://example.com/c++/a%20b?sig=x%2fy%2Bz%3D&q=a+b&t=1%0A2",
		"https://example.com/?z=1&flag&e=&42=x&a.b=1&f[0]=y&t=1&t=2&s=a;b",
		"https://example.com/#" + strings.Repeat("a", 8000),
		"https://example.com/" + strings.Repeat("a", MaxBytes-len("https://example.com/")),
		"HTTPS://Example.COM:443/a%2Fb//c/../d?#",
		"https://example.com/@name?to=a@b.example&p=100%",
		"http://[2001:DB8::1]:8080",
		"http://a.XN--pokxncvks/not-punycode",
		"mailto:help@example.com?subject=Hi%20there",
		"tel:+12025550100",
		"tel:911",
		"myapp://Open/Item",
	} {
		if u, err := Parse(raw); err != nil || u.Location != raw {
			t.Errorf("%.80s: got %.80q, %v", raw, u.Location, err)
		}
	}
}

func TestOtherTextBecomesWhatABrowserWouldOpen(t *testing.T) {
	for raw, want := range map[string]string{
		"https://bücher.example/café":           "https://xn--bcher-kva.example/caf%C3%A9",
		"https://faß.example/?q=短#é":            "https://xn--fa-hia.example/?q=%E7%9F%AD#%C3%A9",
		"https://example.com/a b?c d":           "https://example.com/a%20b?c%20d",
		"http://a.xn--pokxncvks/é":              "http://a.xn--pokxncvks/%C3%A9",
		"\ufeff https://example.com/x\r\n":      "https://example.com/x",
		"mailto:Help Desk <help@example.com>":   "mailto:Help%20Desk%20<help@example.com>",
		"example.com/x":                         "https://example.com/x",
		"//example.com/x":                       "https://example.com/x",
		"example.com:8080/x":                    "https://example.com:8080/x",
		"example.com/?next=https://example.org": "https://example.com/?next=https://example.org",
		"localhost:3000":                        "https://localhost:3000",
		"192.0.2.1:81/x":                        "https://192.0.2.1:81/x",
		"[2001:db8::1]/x":                       "https://[2001:db8::1]/x",
		"bücher.example":                        "https://xn--bcher-kva.example/",
	} {
		if u, err := Parse(raw); err != nil || u.Location != want {
			t.Errorf("%q: got %q, %v", raw, u.Location, err)
		}
	}
}

// Blocklists and the check for loops rely on these parts.
func TestPartsAreAsABrowserReadsThem(t *testing.T) {
	for raw, want := range map[string]URL{
		"HTTPS://EX%41mple.com:443/a/../b?q#f": {Scheme: "https", Host: "example.com", Path: "/b", Query: "q"},
		`http://0xc0.0.2.1:81\x`:               {Scheme: "http", Host: "192.0.2.1", Port: "81", Path: "/x"},
		"http://A.%58N--pokxncvks":             {Scheme: "http", Host: "a.xn--pokxncvks", Path: "/"},
	} {
		want.Location = raw
		if u, err := Parse(raw); err != nil || u != want || !u.Web() {
			t.Errorf("%q: got %+v, %v", raw, u, err)
		}
	}
}

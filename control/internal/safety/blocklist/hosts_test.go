package blocklist

import (
	"strconv"
	"strings"
	"testing"
)

func TestHostsMatchSubdomainsInAnySpelling(t *testing.T) {
	hosts, err := ParseHosts([]string{"*.Example.COM.", "example.com", " bücher.example ", "192.0.2.1", "2001:DB8:0::1", "zip"})
	if err != nil || hosts.Len() != 5 {
		t.Fatalf("%d hosts, %v", hosts.Len(), err)
	}
	for host, want := range map[string]string{
		"example.com": "example.com", "A.b.EXAMPLE.com..": "example.com", "a$b.example.com": "example.com",
		"%65xample.com": "example.com", "example。com": "example.com", "notexample.com": "", "example.com.test": "",
		"www.xn--bcher-kva.example": "xn--bcher-kva.example", "BÜCHER.example": "xn--bcher-kva.example",
		"192.0.2.1": "192.0.2.1", "[::ffff:c000:201]": "192.0.2.1", "0xc0.0.2.1": "192.0.2.1", "192.0.2.10": "",
		"[2001:db8::1]": "2001:db8::1", "a.zip": "zip", "com": "", "": "",
	} {
		if got, ok := hosts.Match(host); got != want || ok != (want != "") {
			t.Errorf("Match(%q) = %q, %t; want %q", host, got, ok, want)
		}
	}
}

func TestABadHostIsNamed(t *testing.T) {
	for _, bad := range []string{"", "*", "a.*.example", "https://a.example", "a.example/x", "a.example:80", "a b", "a..example", "10.1", "192.0.2.256", "192.0.2.0/24", "me@a.example"} {
		if _, err := ParseHosts([]string{"ok.example", bad}); err == nil || !strings.Contains(err.Error(), strconv.Quote(bad)) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

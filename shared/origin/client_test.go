package origin

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"
)

var proxies = Proxies{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fe80::/10")}

func lines(header string) [][]byte { return bytes.Split([]byte(header), []byte("\n")) }

func TestTheClientIsTheLastAddressThatAProxyVouchesFor(t *testing.T) {
	for _, c := range []struct{ peer, header, want string }{
		{"10.0.0.2", "203.0.113.7, 10.0.0.1", "203.0.113.7"},
		{"10.0.0.2", "203.0.113.7:5100", "203.0.113.7"},
		{"10.0.0.2", "2001:db8::7", "2001:db8::7"},
		{"10.0.0.2", "[2001:db8::7]:5100", "2001:db8::7"},
		{"10.0.0.2", "::ffff:203.0.113.7", "203.0.113.7"},
		{"10.0.0.2", "192.0.2.1, 203.0.113.7", "203.0.113.7"},
		{"10.0.0.2", "192.0.2.1\n203.0.113.7\n10.0.0.1", "203.0.113.7"},
		{"10.0.0.2", "203.0.113.7, unknown, 10.0.0.1", "10.0.0.1"},
		{"10.0.0.2", "", "10.0.0.2"},
		{"::ffff:10.0.0.2", "203.0.113.7", "203.0.113.7"},
		{"fe80::2%eth0", "203.0.113.7, fe80::1%eth1", "203.0.113.7"},
		{"198.51.100.1", "203.0.113.7", "198.51.100.1"},
	} {
		if got := proxies.Client(netip.MustParseAddr(c.peer), lines(c.header)); got.String() != c.want {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestProxiesAreAddressesOrRanges(t *testing.T) {
	p, err := ParseProxies([]string{" 10.1.2.3/8", "", "192.0.2.1", "2001:db8::1"})
	if err != nil {
		t.Fatal(err)
	}
	for addr, want := range map[string]bool{"10.9.9.9": true, "192.0.2.1": true, "192.0.2.2": false, "2001:db8::1": true, "2001:db8::2": false} {
		if p.Trusts(netip.MustParseAddr(addr)) != want {
			t.Errorf("Trusts(%s) is not %v", addr, want)
		}
	}
	if _, err := ParseProxies([]string{"10.0.0.0/33"}); err == nil || !strings.Contains(err.Error(), "10.0.0.0/33") {
		t.Errorf("a bad range gave %v", err)
	}
}

func TestAVisitorIsAnIPv4AddressOrAnIPv6Network(t *testing.T) {
	for addr, want := range map[string]string{"192.0.2.1": "192.0.2.1/32", "::ffff:192.0.2.1": "192.0.2.1/32", "2001:db8:1:2:3::4": "2001:db8:1:2::/64"} {
		if got := Network(netip.MustParseAddr(addr)); got.String() != want {
			t.Errorf("%s: got %s", addr, got)
		}
	}
}

func FuzzForwardedFor(f *testing.F) {
	f.Add("203.0.113.7:5100, 10.0.0.1")
	f.Add("[2001:db8::7%x]:1\n,]")
	proxy, visitor := netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("198.51.100.1")
	f.Fuzz(func(t *testing.T, header string) {
		if got := proxies.Client(proxy, lines(header)); !got.IsValid() || got.Is4In6() || got.Zone() != "" {
			t.Fatalf("got %s", got)
		}
		direct, proxied := proxies.Client(visitor, lines(header)), proxies.Client(proxy, lines(header+", "+visitor.String()))
		if direct != visitor || proxied != visitor {
			t.Fatalf("a visitor passed for %s directly and for %s through a proxy", direct, proxied)
		}
	})
}

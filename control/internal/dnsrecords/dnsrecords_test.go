package dnsrecords

import (
	"fmt"
	"net/netip"
	"testing"

	"pipit/bench/stack/acmetest"
)

func TestAReportSaysWhatToSetAndWhatIsThere(t *testing.T) {
	dns := acmetest.NewDNS(t)
	for _, name := range []string{"go.example.com", "example.co.uk", "stale.example.com"} {
		dns.Point(name, "192.0.2.1")
	}
	dns.AddDNSAAAARecord("stale.example.com", []string{"2001:db8::1"})
	dns.AddDNSCNAMERecord("alias.example.com", "go.example.com")
	dns.AddDNSServFailRecord("broken.example.com")
	check := func(name, want string, public ...netip.Addr) {
		t.Helper()
		c := New(Config{DNSResolver: dns.Address, PublicAddresses: public}, func() string { return "go.example.com" }, nil)
		if r := c.Check(t.Context(), name); fmt.Sprint(r.Records, r.Addresses, " ", r.State) != want {
			t.Errorf("%s: %+v, want %s", name, r, want)
		}
	}
	check("go.example.com", "[{A go.example.com }] [192.0.2.1] found")
	check("go.example.com", "[{AAAA go.example.com 2001:db8::2}] [192.0.2.1] elsewhere", netip.MustParseAddr("2001:db8::2"))
	check("alias.example.com", "[{CNAME alias.example.com go.example.com}] [192.0.2.1] here")
	check("example.co.uk", "[{A example.co.uk 192.0.2.1}] [192.0.2.1] here")
	check("stale.example.com", "[{CNAME stale.example.com go.example.com}] [192.0.2.1 2001:db8::1] elsewhere")
	check("new.example.com", "[{CNAME new.example.com go.example.com}] [] missing")
	check("broken.example.com", "[{CNAME broken.example.com go.example.com}] [] unknown")
}

func TestAWorkspaceIsShownNoPrivateAddress(t *testing.T) {
	r := DNSReport{Addresses: []string{"10.1.2.3", "100.64.0.1", "8.8.8.8"}}
	r.HidePrivate()
	if got := fmt.Sprint(r.Addresses); got != "[a private address a private address 8.8.8.8]" {
		t.Errorf("got %s", got)
	}
}

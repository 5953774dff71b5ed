package wire

import "testing"

func TestHostHeadersReduceToADomainName(t *testing.T) {
	for host, want := range map[string]struct {
		name  string
		local bool
	}{
		"Go.Example.:8080": {"go.example", false},
		"host1":            {"host1", false},
		"1.2.3.4.5":        {"1.2.3.4.5", false},
		"LOCALHOST:8080":   {"localhost", true},
		"192.0.2.1:80":     {"192.0.2.1", true},
		"[2001:DB8::a]:80": {"[2001:db8::a]", true},
		"[::1]":            {"[::1]", true},
		"":                 {"", true},
	} {
		if name := HostName(host); name != want.name || IsLocalName(name) != want.local {
			t.Errorf("%q: got %q, local %v", host, name, IsLocalName(name))
		}
	}
}

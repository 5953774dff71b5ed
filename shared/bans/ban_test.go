package bans

import (
	"encoding/json"
	"testing"
	"time"
)

func TestNetworksAreReadAsBansCoverThem(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.1": "192.0.2.1/32", "192.0.2.1/32": "192.0.2.1/32", "::ffff:192.0.2.1": "192.0.2.1/32",
		"2001:db8::5": "2001:db8::/64", "2001:DB8::5/64": "2001:db8::/64", "fe80::1%eth0": "fe80::/64",
		"": "", "example.com": "", "192.0.2.0/24": "", "2001:db8::/48": "", "::ffff:192.0.2.1/64": "",
	} {
		if got, err := ParseNetwork(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q gave %v, %v, want %q", text, got, err, want)
		}
	}
}

func TestTheStoredAndPublicFormsAreStable(t *testing.T) {
	b := numbered(1, time.Hour)
	if got := b.record(); got != "01893459600000 01893456000000 10.0.0.1/32 1 0" {
		t.Errorf("record %q", got)
	}
	const want = `{"address":"10.0.0.1","since":"2030-01-01T00:00:00Z","until":"2030-01-01T01:00:00Z","strikes":1}`
	if got, err := json.Marshal(b); err != nil || string(got) != want {
		t.Errorf("JSON %s, %v", got, err)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(numbered(1, time.Hour).record())
	f.Add("01893459600000 01893456000000 2001:db8::/64 9 1")
	f.Fuzz(func(t *testing.T, record string) {
		if b, ok := parseRecord(record); ok {
			if network, err := ParseNetwork(b.Address); err != nil || network != b.Network {
				t.Errorf("%q is listed as %q, which would not lift it", record, b.Address)
			}
		}
	})
}

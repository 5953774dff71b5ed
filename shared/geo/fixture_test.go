package geo

import (
	"bytes"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

type (
	fields = mmdbtype.Map
	text   = mmdbtype.String
)

var visitor = netip.MustParseAddr("203.0.113.9")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// database gives the record to 203.0.113.0/24 and, in an IPv6 file, to 2001:db8::/32.
func database(t testing.TB, ipVersion int, record fields) []byte {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{
		DatabaseType: "Test", IPVersion: ipVersion, IncludeReservedNetworks: true, DisableIPv4Aliasing: true,
	})
	must(t, err)
	networks := []string{"203.0.113.0/24"}
	if ipVersion == 6 {
		networks = append(networks, "2001:db8::/32")
	}
	for _, cidr := range networks {
		_, network, err := net.ParseCIDR(cidr)
		must(t, err)
		must(t, tree.Insert(network, record))
	}
	var content bytes.Buffer
	_, err = tree.WriteTo(&content)
	must(t, err)
	return content.Bytes()
}

func countryDatabase(t testing.TB, code text) []byte {
	t.Helper()
	return database(t, 6, fields{"country_code": code})
}

func write(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "places.mmdb")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func open(t testing.TB, content []byte) *DB {
	t.Helper()
	db, err := Open(write(t, content))
	must(t, err)
	return db
}

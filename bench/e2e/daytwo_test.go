package e2e

import (
	"compress/gzip"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
)

// publishCountries returns the address of a monthly file by which 203.0.113.0/24 is in Germany.
func publishCountries(t *testing.T) string {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "DBIP-Country-Lite", IncludeReservedNetworks: true})
	st.Must(t, err)
	_, network, _ := net.ParseCIDR("203.0.113.0/24")
	st.Must(t, tree.Insert(network, mmdbtype.Map{"country": mmdbtype.Map{"iso_code": mmdbtype.String("DE")}}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		packed := gzip.NewWriter(w)
		_, _ = tree.WriteTo(packed)
		_ = packed.Close()
	}))
	t.Cleanup(server.Close)
	return server.URL + "/{month}.mmdb.gz"
}

func TestDayTwo(t *testing.T) {
	t.Parallel()
	flags := []string{"--geoip-fetch", "--geoip-url", publishCountries(t), "--trusted-proxies", "127.0.0.1"}
	s := st.Start(t, stack.Options{Edges: 2, ControlArgs: flags, EdgeArgs: flags})

	t.Run("countries come with one flag, and with their credit", func(t *testing.T) {
		st.Create(t, s.API, st.Object{"url": "https://example.com/", "code": "sale",
			"rules": []st.Object{{"country": []string{"DE"}, "url": "https://example.com/de"}}})
		st.Eventually(t, "the edge routes by country, and stats show it", func() bool {
			location := st.Visit(t, s.Edges[0], "/sale", "X-Forwarded-For", "203.0.113.9").Location()
			stats := outputOf(t, s.Command(t.Context(), "stats", "sale", "--json"))
			return location == "https://example.com/de" && strings.Contains(stats, `"DE"`) && strings.Contains(stats, "db-ip.com")
		})
		wantWords(t, outputOf(t, s.Command(t.Context(), "stats", "sale")), "IP Geolocation by DB-IP")
	})

	t.Run("a domain lists its unknown codes", func(t *testing.T) {
		st.Call[st.Object](t, s.API, "POST", "/v1/domains", st.Object{"name": "b.example"})
		for i, path := range []string{"/sprng", "/other", "/sprng?x=1", "/sprng", "/", "/robots.txt"} {
			st.Visit(t, s.Edges[i%2], path, "Host", "b.example")
		}
		st.Eventually(t, "both edges' counts are in", func() bool {
			words := strings.Join(strings.Fields(outputOf(t, s.Command(t.Context(), "domains", "unknown", "b.example"))), " ")
			return strings.Contains(words, "LAST sprng 3 ") && strings.Contains(words, " other 1 ")
		})
		if body := st.Do(t, s.API, "GET", "/v1/domains/b.example/unknown", nil).Body; strings.Count(body, `"code"`) != 2 {
			t.Errorf("the list is %s", body)
		}

		st.Call[st.Object](t, s.API, "DELETE", "/v1/domains/b.example", nil)
		next := newTenant(t, s).Client
		st.Call[st.Object](t, next, "POST", "/v1/domains", st.Object{"name": "b.example"})
		wantWords(t, st.Do(t, next, "GET", "/v1/domains/b.example/unknown", nil).Body, `"items":[]`)
	})
}

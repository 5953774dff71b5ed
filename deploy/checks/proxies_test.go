//go:build deploy

package checks

import (
	"crypto/tls"
	"net/http"
	"strings"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/certs"
)

func wantRedirect(t *testing.T, base, path, location string, headers ...string) {
	t.Helper()
	if got := st.Do(t, stack.Client{URL: base}, "GET", path, nil, headers...); got.Status != http.StatusFound || got.Location() != location {
		t.Fatalf("%s gave %.200s, want 302 %.200s", path, got, location)
	}
}

func TestNginx(t *testing.T) {
	s := st.Start(t, stack.Options{Edges: 2, EdgeArgs: []string{"--trusted-proxies", "127.0.0.1"}})
	dir, front := t.TempDir(), freeAddress(t)
	config := write(t, dir+"/nginx.conf", adapt(t, "deploy/nginx/nginx.conf", "/tmp/", dir+"/",
		"listen 8080", "listen "+front, "edge1:8080", hostOf(s.Edges[0].URL), "edge2:8080", hostOf(s.Edges[1].URL)))
	serve(t, command("nginx", "-e", "stderr", "-c", config, "-g", "daemon off;"), accepts(front))
	front = "http://" + front

	long := "https://example.com/a%2Fb//c/../d?" + strings.Repeat("y", 16000)
	st.Call[st.Object](t, s.API, "POST", "/v1/domains", st.Object{"name": "b.example"})
	st.Create(t, s.API, st.Object{"url": long, "code": "long", "domain": "b.example"})
	wantRedirect(t, front, "/long", long, "Host", "b.example", "Cookie", "a="+strings.Repeat("x", 20000))

	st.Create(t, s.API, st.Object{"url": "https://example.com/", "code": "sale"})
	for _, away := range s.Edges {
		away.Kill()
		// nginx leaves an edge that has failed alone for two seconds.
		st.Eventually(t, "nginx uses the other edge", func() bool { return st.Do(t, stack.Client{URL: front}, "GET", "/sale", nil).Status == http.StatusFound })
		for range 20 {
			wantRedirect(t, front, "/sale", "https://example.com/")
		}
		st.Must(t, away.Start(t.Context()))
	}
}

func TestCaddyGetsCertificatesForRegisteredDomainsAlone(t *testing.T) {
	s := st.Start(t, stack.Options{EdgeArgs: []string{"--trusted-proxies", "127.0.0.1"}})
	dir, plain, secure := t.TempDir(), freeAddress(t), freeAddress(t)
	// Caddy's own authority stands in for ACME.
	local := "\tlocal_certs\n\tskip_install_trust\n\tadmin off\n\tdefault_bind 127.0.0.1\n\tstorage file_system " + dir +
		"\n\thttp_port " + portOf(plain) + "\n\thttps_port " + portOf(secure) +
		"\n\tservers {\n\t\tprotocols h1 h2\n\t}\n" // Caddy 2.6 fails to open HTTP/3 with default_bind
	config := write(t, dir+"/Caddyfile", adapt(t, "deploy/caddy/Caddyfile", "\ton_demand_tls {", local+"\ton_demand_tls {",
		"\t\ton_demand\n", "\t\ton_demand\n\t\tissuer internal\n", "127.0.0.1:8083", hostOf(s.Edges[0].Ops), "127.0.0.1:8080", hostOf(s.Edges[0].URL)))
	caddy := command("caddy", "run", "--config", config, "--adapter", "caddyfile")
	caddy.Env = append(caddy.Env, "XDG_CONFIG_HOME="+dir, "XDG_DATA_HOME="+dir)
	root := dir + "/pki/authorities/local/root.crt"
	serve(t, caddy, func() bool {
		_, err := certs.Authorities(root)
		return err == nil && accepts(secure)() && accepts(plain)()
	})
	pool, err := certs.Authorities(root)
	st.Must(t, err)
	visit := func() (location string, err error) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+secure+"/sale", http.NoBody)
		st.Must(t, err)
		request.Host = "b.example"
		response, err := (&http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: pool, ServerName: "b.example"}}).RoundTrip(request)
		if err != nil {
			return "", err
		}
		return response.Header.Get("Location"), response.Body.Close()
	}

	if _, err := visit(); err == nil {
		t.Error("an unregistered domain got a certificate")
	}
	const destination = "https://example.com/a%2Fb//c"
	st.Call[st.Object](t, s.API, "POST", "/v1/domains", st.Object{"name": "b.example"})
	st.Create(t, s.API, st.Object{"url": destination, "code": "sale", "domain": "b.example"})
	if location, err := visit(); location != destination {
		t.Errorf("a registered domain gave %q, %v", location, err)
	}
	wantRedirect(t, "http://"+plain, "/sale", destination, "Host", "b.example")
}

package driver

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/quic-go/quic-go/http3"
)

// secureServer redirects over TCP and QUIC.
func secureServer(t *testing.T, config *tls.Config) (tcp, udp string, chain [][]byte) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Close {
			t.Error("the request asks the server to close, which a browser does not")
		}
		http.Redirect(w, r, "https://example.com"+r.URL.Path, http.StatusFound)
	})
	server := httptest.NewUnstartedServer(handler)
	server.TLS = config
	server.TLS.NextProtos = []string{HTTP2, HTTP1}
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)

	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	overQUIC := &http3.Server{Handler: handler, TLSConfig: server.TLS}
	go func() { _ = overQUIC.Serve(packets) }() // which reports the close
	t.Cleanup(func() {
		_ = overQUIC.Close()
		_ = packets.Close()
	})
	return server.Listener.Addr().String(), packets.LocalAddr().String(), server.TLS.Certificates[0].Certificate
}

func TestEveryHandshakeIsChecked(t *testing.T) {
	const postQuantum = tls.X25519MLKEM768
	for name, c := range map[string]struct {
		handshake    Handshake
		server       *tls.Config
		spoke, fails string
	}{
		"the server's choice": {handshake: Handshake{Exchange: tls.X25519}, spoke: "HTTP/2.0"},
		"HTTP/1.1":            {handshake: Handshake{Protocol: HTTP1, Exchange: postQuantum}, spoke: "HTTP/1.1"},
		"HTTP/2":              {handshake: Handshake{Protocol: HTTP2, Exchange: postQuantum}, spoke: "HTTP/2.0"},
		"HTTP/3":              {handshake: Handshake{Protocol: HTTP3, Exchange: postQuantum}, spoke: "HTTP/3.0"},
		"resumed":             {handshake: Handshake{Exchange: postQuantum, Resumed: true}, spoke: "HTTP/2.0"},
		"another chain":       {handshake: Handshake{Exchange: postQuantum, Chain: [][]byte{{1}}}, fails: "chain"},
		"another exchange": {
			handshake: Handshake{Exchange: postQuantum},
			server:    &tls.Config{CurvePreferences: []tls.CurveID{tls.X25519}},
			fails:     "exchange is X25519,",
		},
		"not resumed": {
			handshake: Handshake{Exchange: postQuantum, Resumed: true},
			server:    &tls.Config{SessionTicketsDisabled: true},
			fails:     "resumption is false",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tcp, udp, chain := secureServer(t, cmp.Or(c.server, &tls.Config{}))
			plan := Plan{
				Address: tcp, TLS: &c.handshake, Connections: 2, Length: time.Minute, Once: true,
				Heads: []string{"GET /a", "GET /b"}, Tails: []string{" HTTP/1.1\r\nHost: x\r\n\r\n"},
				Statuses: []int{302}, Locations: []string{"https://example.com/a", "https://example.com/b"},
			}
			if c.handshake.Protocol == HTTP3 {
				plan.Address = udp
			}
			if c.handshake.Chain == nil {
				plan.TLS.Chain = chain
			}
			result, err := Run(plan)
			if c.fails != "" {
				if err == nil || !strings.Contains(err.Error(), c.fails) {
					t.Errorf("got %v, want %q", err, c.fails)
				}
				return
			}
			if err != nil || len(result.Latencies) != 2 || result.Protocol != c.spoke {
				t.Errorf("%d answers in %s, %v", len(result.Latencies), result.Protocol, err)
			}
		})
	}
}

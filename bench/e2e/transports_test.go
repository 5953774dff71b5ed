package e2e

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/certs/certtest"
)

// eachServer runs a test on the event loops, and on the server that other systems have.
func eachServer(t *testing.T, test func(t *testing.T, flags ...string)) {
	t.Run("loops", func(t *testing.T) { test(t) })
	t.Run("plain", func(t *testing.T) { test(t, "--plain-server") })
}

// secureEdge adds an edge that serves localhost over HTTPS, and returns that address.
func secureEdge(t *testing.T, s *stack.Stack, ca *certtest.Authority, flags ...string) string {
	dir, address := t.TempDir(), spareAddress(t)
	ca.Issue(dir+"/local", "localhost")
	_, err := s.AddEdge(t.Context(), append(flags, "--tls-listen", address, "--tls-dir", dir)...)
	st.Must(t, err)
	return address
}

// overProtocol returns a client that speaks one major version of HTTP and no other.
func overProtocol(t *testing.T, major int, config *tls.Config) http.RoundTripper {
	if major == 3 {
		transport := &http3.Transport{TLSClientConfig: config}
		t.Cleanup(func() { _ = transport.Close() })
		return transport
	}
	transport := &http.Transport{TLSClientConfig: config, Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(major == 1)
	transport.Protocols.SetHTTP2(major == 2)
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

func roundTrip(t *testing.T, client http.RoundTripper, method, target, body string) (stack.Answer, *http.Response) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(body))
	st.Must(t, err)
	request.Header.Set("User-Agent", stack.Browser)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := client.RoundTrip(request)
	st.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	st.Must(t, err)
	return stack.Answer{Status: response.StatusCode, Header: response.Header, Body: string(text)}, response
}

//nolint:bodyclose // roundTrip has closed it
func TestEveryProtocolGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, flags ...string) {
		const destination = "https://example.com/a%2Fb//c/../d?x=%2f"
		s, ca := st.Start(t, stack.Options{Edges: -1}), certtest.New(t)
		address := secureEdge(t, s, ca, flags...)
		_, port, _ := net.SplitHostPort(address)
		st.Create(t, s.API, st.Object{"url": destination, "code": "café"})
		st.Create(t, s.API, st.Object{"url": destination, "code": "sale", "forward_query": true})
		st.Create(t, s.API, st.Object{"url": destination, "code": "staff", "password": "open sesame"})
		for major := 1; major <= 3; major++ {
			client := overProtocol(t, major, &tls.Config{RootCAs: ca.Pool, ServerName: "localhost"})
			ask := func(method, path, body string) stack.Answer {
				got, response := roundTrip(t, client, method, "https://"+address+path, body)
				offer := got.Header.Get("Alt-Svc")
				if response.ProtoMajor != major || got.Status != 413 && offer != `h3=":`+port+`"; ma=86400` {
					t.Errorf("%s over HTTP/%d came as %s with Alt-Svc %q", path, major, response.Proto, offer)
				}
				return got
			}
			wantRedirect(t, ask("GET", "/caf%C3%A9", ""), destination)
			wantRedirect(t, ask("GET", "/sale?a=b+c", ""), destination+"&a=b+c")
			wantStatus(t, ask("HEAD", "/unknown", ""), http.StatusNotFound)
			if page := ask("GET", "/staff", ""); !strings.Contains(page.Body, `name="password"`) ||
				page.Header.Get("Content-Type") != "text/html; charset=utf-8" {
				t.Errorf("HTTP/%d: the password page is %s", major, page)
			}
			if got := ask("POST", "/staff", "password="+url.QueryEscape("open sesame")); got.Location() != destination {
				t.Errorf("HTTP/%d: the password gave %s", major, got)
			}
			if major > 1 { // over HTTP/1.1 the refusal can end the connection while the client still writes
				wantStatus(t, ask("POST", "/staff", strings.Repeat("a", 17<<10)), http.StatusRequestEntityTooLarge)
			}
		}
		for _, code := range []string{"caf%C3%A9", "sale", "staff"} {
			awaitClicks(t, s.API, "/v1/links/"+code, 3, 0)
		}
	})
}

//nolint:bodyclose // roundTrip has closed it
func TestAVisitorResumesAtAnotherEdgeButSendsNoEarlyData(t *testing.T) {
	t.Parallel()
	s, ca := st.Start(t, stack.Options{Edges: -1}), certtest.New(t)
	first, second := secureEdge(t, s, ca), secureEdge(t, s, ca, "--prefer-http2")
	st.Create(t, s.API, st.Object{"url": "https://example.com/a", "code": "sale"})
	config := &tls.Config{RootCAs: ca.Pool, ServerName: "localhost"}
	for _, major := range []int{1, 3} {
		st.Eventually(t, "a ticket of one edge opens at the other", func() bool {
			config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
			roundTrip(t, overProtocol(t, major, config.Clone()), "GET", "https://"+first+"/sale", "")
			_, response := roundTrip(t, overProtocol(t, major, config.Clone()), "GET", "https://"+second+"/sale", "")
			if response.TLS.CurveID != tls.X25519MLKEM768 {
				t.Fatalf("the key exchange is %v", response.TLS.CurveID)
			}
			return response.TLS.DidResume
		})
	}

	config.NextProtos = []string{http3.NextProtoH3}
	early, err := quic.DialAddrEarly(t.Context(), first, config, &quic.Config{Allow0RTT: true})
	st.Must(t, err)
	defer func() { _ = early.CloseWithError(0, "") }()
	<-early.HandshakeComplete()
	if state := early.ConnectionState(); !state.TLS.DidResume || state.Used0RTT {
		t.Errorf("resumed: %v, with early data: %v", state.TLS.DidResume, state.Used0RTT)
	}

	for address, want := range map[string]string{first: "http/1.1", second: "h2"} {
		dialer := tls.Dialer{Config: config.Clone()}
		dialer.Config.NextProtos = []string{"h2", "http/1.1"}
		conn, err := dialer.DialContext(context.Background(), "tcp", address)
		st.Must(t, err)
		if got := conn.(*tls.Conn).ConnectionState().NegotiatedProtocol; got != want {
			t.Errorf("a client of both protocols got %q, want %q", got, want)
		}
		_ = conn.Close()
	}
}

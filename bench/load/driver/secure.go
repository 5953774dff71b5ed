package driver

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"golang.org/x/sync/errgroup"
)

// The protocols, by their names in ALPN.
const (
	HTTP1 = "http/1.1"
	HTTP2 = "h2"
	HTTP3 = http3.NextProtoH3
)

// Cipher is what browsers put first, and what every server must choose.
const Cipher = tls.TLS_AES_128_GCM_SHA256

// Handshake says what a secure connection must turn out to be. Any other is an error.
type Handshake struct {
	// Protocol is the only one offered. Without it the server chooses between HTTP/2 and HTTP/1.1.
	Protocol string
	Exchange tls.CurveID
	Resumed  bool
	// Chain is what the server must show. Comparing it costs the load less than verifying it.
	Chain [][]byte
}

// phone opens a connection for each click, and closes it after the answer.
type phone struct {
	Plan
	config    *tls.Config
	transport *http.Transport
	headers   []http.Header
}

// forgetful takes session tickets, so that the server makes them as it does for a browser, and never uses one.
type forgetful struct{}

func (forgetful) Get(string) (*tls.ClientSessionState, bool) { return nil, false }
func (forgetful) Put(string, *tls.ClientSessionState)        {}

func newPhone(plan Plan) (*phone, error) {
	p := &phone{Plan: plan}
	p.config = &tls.Config{
		ServerName:         "localhost",
		InsecureSkipVerify: true, //nolint:gosec // check compares the chain
		MinVersion:         tls.VersionTLS13,
		CurvePreferences:   []tls.CurveID{plan.TLS.Exchange, tls.X25519},
		ClientSessionCache: forgetful{},
	}
	if plan.TLS.Resumed {
		p.config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	}
	if plan.TLS.Protocol != "" {
		p.config.NextProtos = []string{plan.TLS.Protocol}
	}
	p.transport = &http.Transport{
		DialContext:     (&net.Dialer{KeepAlive: -1}).DialContext,
		TLSClientConfig: p.config,
		Protocols:       new(http.Protocols),
	}
	p.transport.Protocols.SetHTTP1(plan.TLS.Protocol != HTTP2)
	p.transport.Protocols.SetHTTP2(plan.TLS.Protocol != HTTP1)
	for _, tail := range plan.Tails {
		request, err := http.ReadRequest(bufio.NewReader(strings.NewReader("GET /" + tail)))
		if err != nil {
			return nil, err
		}
		p.headers = append(p.headers, request.Header)
	}
	return p, nil
}

// runSecure is Run for a plan with a handshake. A latency is the time from dialling to the head of the answer.
func runSecure(plan Plan) (result Result, err error) {
	p, err := newPhone(plan)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), plan.Length+patience)
	defer cancel()
	if plan.TLS.Resumed {
		if _, _, err := p.click(ctx, 0, false); err != nil {
			return result, err
		}
	}
	var (
		sent  atomic.Int64
		lock  sync.Mutex
		began = time.Now()
	)
	phones, ctx := errgroup.WithContext(ctx)
	for range plan.Connections {
		phones.Go(func() error {
			for {
				turn := int(sent.Add(1) - 1)
				if plan.Once && turn >= len(plan.Heads) || turn > 0 && time.Since(began) >= plan.Length {
					return nil
				}
				took, protocol, err := p.click(ctx, turn, plan.TLS.Resumed)
				if err != nil {
					return err
				}
				lock.Lock()
				result.Latencies = append(result.Latencies, took)
				result.Protocol = protocol
				lock.Unlock()
			}
		})
	}
	err = phones.Wait()
	result.Took = time.Since(began)
	return result, err
}

func (p *phone) click(ctx context.Context, turn int, resumed bool) (took time.Duration, protocol string, err error) {
	i := turn % len(p.Heads)
	method, path, _ := strings.Cut(p.Heads[i], " ")
	request, err := http.NewRequestWithContext(ctx, method, "https://localhost"+path, http.NoBody)
	if err != nil {
		return 0, "", err
	}
	request.Header = p.headers[turn%len(p.headers)]
	began := time.Now()
	conn, hangUp, err := p.dial(ctx)
	if err != nil {
		return 0, "", fmt.Errorf("connecting: %w", err)
	}
	defer hangUp()
	response, err := conn.RoundTrip(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	took = time.Since(began)
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0, "", err
	}
	location := response.Header.Get("Location")
	if response.StatusCode != p.status(i) || p.Locations != nil && location != p.Locations[i] {
		return 0, "", fmt.Errorf("%q got %s, to %q", p.Heads[i], response.Status, location)
	}
	return took, response.Proto, p.check(response.TLS, resumed)
}

func (p *phone) dial(ctx context.Context) (conn http.RoundTripper, hangUp func(), err error) {
	if p.TLS.Protocol != HTTP3 {
		stream, err := p.transport.NewClientConn(ctx, "https", p.Address)
		return stream, func() { _ = stream.Close() }, err
	}
	session, err := quic.DialAddr(ctx, p.Address, p.config, nil)
	if err != nil {
		return nil, nil, err
	}
	hangUp = func() { _ = session.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), "") }
	return new(http3.Transport).NewClientConn(session), hangUp, nil
}

func (p *phone) check(state *tls.ConnectionState, resumed bool) error {
	switch {
	case p.TLS.Protocol != "" && state.NegotiatedProtocol != p.TLS.Protocol && p.TLS.Protocol != HTTP1:
		return fmt.Errorf("the protocol is %q, not %s", state.NegotiatedProtocol, p.TLS.Protocol)
	case state.CurveID != p.TLS.Exchange:
		return fmt.Errorf("the key exchange is %s, not %s", state.CurveID, p.TLS.Exchange)
	case state.CipherSuite != Cipher:
		return fmt.Errorf("the cipher is %s, not %s",
			tls.CipherSuiteName(state.CipherSuite), tls.CipherSuiteName(Cipher))
	case state.DidResume != resumed:
		return fmt.Errorf("resumption is %t, not %t", state.DidResume, resumed)
	case !slices.EqualFunc(state.PeerCertificates, p.TLS.Chain, isEncodedAs):
		return errors.New("the server showed another chain of certificates")
	}
	return nil
}

func isEncodedAs(certificate *x509.Certificate, raw []byte) bool {
	return bytes.Equal(certificate.Raw, raw)
}

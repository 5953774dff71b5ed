package doctor

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	pipit "pipit/control/client"
	"pipit/control/internal/cli/client"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/page"
	"pipit/shared/wire"
)

const (
	renewBefore = 14 * 24 * time.Hour
	maxSkew     = 30 * time.Second
)

// domains goes to each domain as a visitor would: by DNS, TLS and any proxy.
func (e *checker) domains(ctx context.Context, api *client.Client) {
	var token string
	var all page.Of[domains.View]
	e.check(ctx, "domains", func(ctx context.Context, r *report) {
		var err error
		token, err = api.VerificationToken(ctx)
		if err == nil {
			all, err = pipit.Get[page.Of[domains.View]](ctx, api.Client, "/v1/domains", nil)
		}
		if client.Status(err) == http.StatusForbidden {
			r.add(Skipped, "", "needs an editor's key")
		} else if err != nil {
			r.add(Fail, "See control's log.", "%v", err)
		}
	})
	for _, domain := range all.Items {
		if !domain.Default && !e.AllDomains {
			continue
		}
		e.check(ctx, "domain "+domain.Name, func(ctx context.Context, r *report) {
			if base := e.baseOf(ctx, r, api, domain); base != "" {
				visit(ctx, r, base, token)
			}
		})
	}
}

func (e *checker) baseOf(ctx context.Context, r *report, api *client.Client, domain domains.View) string {
	if domain.Default && e.BaseURL != "" {
		return strings.TrimSuffix(e.BaseURL, "/")
	}
	query := url.Values{"domain": {domain.Name}, "limit": {"1"}}
	some, err := pipit.Get[page.Of[links.View]](ctx, api.Client, "/v1/links", query)
	if err == nil && len(some.Items) == 0 {
		r.add(Skipped, "", "has no link to take its address from; make one, or give --base-url")
		return ""
	}
	var short *url.URL
	if err == nil {
		short, err = url.Parse(some.Items[0].ShortURL)
	}
	if err != nil {
		r.add(Fail, "See control's log.", "%v", err)
		return ""
	}
	return short.Scheme + "://" + short.Host
}

// visit asks for a code that does not exist. Only an edge refuses a wrong token,
// only one of this installation takes the right one, and it says 404 only once control has confirmed it.
func visit(ctx context.Context, r *report, base, token string) {
	address := base + "/" + rand.Text()
	wrong, err := get(ctx, address, "wrong")
	var right answer
	if err == nil {
		right, err = get(ctx, address, token)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unknown := errors.AsType[*net.DNSError](err)
	switch {
	case untrusted:
		r.add(Fail, "Give the edge's --tls-dir, or the proxy, a valid certificate with its whole chain.", "%v", err)
	case unknown:
		r.add(Fail, "Add a DNS record that leads to the edges.", "%v", err)
	case err != nil:
		r.add(Fail, "Start an edge there, or mend control's --base-url.", "%v", err)
	case wrong.status != http.StatusUnauthorized || !strings.Contains(wrong.body, wire.VerifyHeader):
		r.add(Fail, "Point the name at the edges, or mend control's --base-url.",
			"%s answers %d, and not as an edge does", base, wrong.status)
	case right.status == http.StatusUnauthorized:
		r.add(Fail, "Give the edge control's --edge-token, and set its clock.",
			"the edge at %s has another token, or a wrong clock", base)
	case right.status != http.StatusNotFound:
		r.add(Fail, "Mend the edge's --control-url; its log says what fails.",
			"the edge at %s answers an unknown code with %d", base, right.status)
	}
	if right.tls != nil {
		if end := right.tls.PeerCertificates[0].NotAfter; time.Until(end) < renewBefore {
			r.add(Warn, "Renew it; the edge reads the new files by itself.",
				"its certificate ends on %s", end.Format(time.DateOnly))
		}
	}
	if date, err := http.ParseTime(right.header.Get("Date")); err == nil && time.Since(date).Abs() > maxSkew {
		r.add(Warn, "Run NTP on both: links start and expire by the edge's clock.",
			"its clock is %s from this machine's", time.Since(date).Abs().Round(time.Second))
	}
	r.otherwise("%s leads to an edge of this installation", base)
}

type answer struct {
	status int
	header http.Header
	body   string
	tls    *tls.ConnectionState
}

// get follows no redirect. It sends the verification token, if there is one.
func get(ctx context.Context, address, token string) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return answer{}, err
	}
	if token != "" {
		request.Header.Set(wire.VerifyHeader, token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 8<<20))
	return answer{response.StatusCode, response.Header, string(body), response.TLS}, err
}

package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/layout"
	"pipit/control/internal/transfer/option"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

const (
	verifyWorkers = 16
	verifyRound   = 1000 // links between two reports, which keep the file's order
	verifyTries   = 4
	// tokenLife is half of what the server grants, and goes by our own clock.
	tokenLife = 30 * time.Minute
)

// Verify asks an edge for each link of a file, and compares the answer with
// what the file says. It counts no click and spends no limit.
type Verify struct {
	Source
	// Edge is the scheme and host that every request goes to.
	Edge string
	// DefaultHost is the Host header of links on the default domain.
	DefaultHost string
	Token       func(ctx context.Context) (string, error)
	// Report is called for each link that differs, in the file's order.
	Report   func(Difference) error
	Progress Progress
}

// Difference is a link that the edge does not serve as the file says.
type Difference struct {
	Line int    `json:"line"`
	Link string `json:"link,omitempty"`
	Want string `json:"want"`
	Got  string `json:"got"`
}

// VerifySummary is what a Verify found.
type VerifySummary struct {
	Same      int64 `json:"same"`
	Different int64 `json:"different"`
	// Skipped counts rows with no code, for which there is nothing to ask.
	Skipped int64 `json:"skipped"`
}

type verifier struct {
	Verify
	edge        *url.URL
	transport   *http.Transport
	token       string
	renewed     time.Time
	total       int64
	summary     VerifySummary
	ignoresCase map[string]bool // by domain
}

// Do checks the file. Differences are not an error; the summary counts them.
func (v Verify) Do(ctx context.Context) (VerifySummary, error) {
	edge, err := url.Parse(v.Edge)
	if err != nil || edge.Host == "" || edge.Scheme != "http" && edge.Scheme != "https" || len(edge.Path) > 1 {
		return VerifySummary{}, fmt.Errorf(
			"--edge: %q is not a scheme and a host, such as http://localhost:8080", v.Edge)
	}
	found, err := v.survey(ctx, v.Progress)
	if err != nil {
		return VerifySummary{}, err
	}
	file, err := v.open(ctx)
	if err != nil {
		return VerifySummary{}, err
	}
	defer file.Close()
	// No proxy: one would go by the Host header, to wherever the domain points now.
	transport := &http.Transport{MaxIdleConnsPerHost: verifyWorkers}
	defer transport.CloseIdleConnections()
	run := &verifier{Verify: v, edge: edge, total: found.links, transport: transport, ignoresCase: map[string]bool{}}
	for _, record := range found.domains {
		run.ignoresCase[record.Domain.Name] = record.Domain.CaseInsensitive
	}
	for more := true; more && err == nil; {
		more, err = run.round(ctx, file)
	}
	if s := run.summary; err == nil && s.Same+s.Different == 0 {
		err = option.Errorf("the file has no link with a code, so there is nothing to verify; "+
			"name the column of codes with %s", option.CodeColumn)
	}
	return run.summary, err
}

func (v *verifier) round(ctx context.Context, file layout.Reader) (more bool, err error) {
	var records []layout.Record
	more = true
	for more && len(records) < verifyRound {
		record, err := file.Next()
		switch {
		case errors.Is(err, io.EOF):
			more = false
		case err != nil:
			return false, err
		case record.Link != nil && record.Link.Code == "":
			v.summary.Skipped++
		case record.Link != nil, record.Root, record.Fault != nil:
			records = append(records, record)
		}
	}
	if time.Since(v.renewed) > tokenLife {
		v.token, err = v.Token(ctx)
		if err != nil {
			return false, err
		}
		v.renewed = time.Now()
	}
	differences := make([]*Difference, len(records))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(verifyWorkers)
	for i, record := range records {
		group.Go(func() (err error) {
			differences[i], err = v.check(groupCtx, record)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	for _, d := range differences {
		if d == nil {
			v.summary.Same++
			continue
		}
		v.summary.Different++
		if err := v.Report(*d); err != nil {
			return false, err
		}
	}
	v.Progress.report("verifying", min(v.total, v.summary.Same+v.summary.Different+v.summary.Skipped), v.total)
	return more, nil
}

func (v *verifier) check(ctx context.Context, record layout.Record) (*Difference, error) {
	if record.Fault != nil {
		return &Difference{Line: record.Line, Want: "a readable row", Got: record.Fault.Error()}, nil
	}
	link := record.Link
	if record.Root {
		link = &links.Draft{Domain: record.Domain.Name, Settings: links.Settings{URL: record.Domain.RootURL}}
	}
	host := cmp.Or(link.Domain, v.DefaultHost, v.edge.Host)
	for _, p := range probes(link, v.ignoresCase[link.Domain]) {
		before := time.Now()
		got, err := v.insist(ctx, host, p)
		if err != nil {
			return nil, err
		}
		want := expect(link, p, time.Now())
		if !want.matches(got) && !expect(link, p, before).matches(got) {
			return &Difference{record.Line, host + "/" + link.Code, p.about + want.String(), got.String()}, nil
		}
	}
	return nil, nil
}

// insist asks again while the edge fails.
func (v *verifier) insist(ctx context.Context, host string, p probe) (answer, error) {
	got, err := v.ask(ctx, host, p)
	for try := 1; try < verifyTries && (err != nil || got.status >= 500) && ctx.Err() == nil; try++ {
		pace.Wait(ctx, firstPause<<try)
		got, err = v.ask(ctx, host, p)
	}
	if err != nil {
		return got, cmp.Or(context.Cause(ctx), fmt.Errorf("the edge does not answer; check --edge: %w", err))
	}
	if got.status == http.StatusUnauthorized {
		return got, errors.New("--edge: the edge refuses the verification token; " +
			"it belongs to another installation, or its clock is wrong")
	}
	return got, nil
}

func (v *verifier) ask(ctx context.Context, host string, p probe) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	address := url.URL{Scheme: v.edge.Scheme, Host: v.edge.Host, Path: "/" + p.code, RawQuery: p.query}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return answer{}, err
	}
	request.Host = host
	request.Header.Set(wire.VerifyHeader, v.token)
	if p.country != "" {
		request.Header.Set(wire.VerifyCountryHeader, p.country)
		request.Header.Set("User-Agent", p.userAgent)
	}
	response, err := v.transport.RoundTrip(request) // a Client would follow the redirect
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 1<<20) // so that the connection is used again
	header := response.Header
	return answer{response.StatusCode, header.Get("Location"), header.Get(wire.DigestHeader)}, nil
}

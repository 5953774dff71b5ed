package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/layout"
)

// bulkSilence is how long a bulk stream may give no result before it counts as broken.
const bulkSilence = time.Minute

var rowTooLarge = transfer.Result{
	Status: http.StatusRequestEntityTooLarge, Error: "the row is larger than the proxy in front of Pipit allows",
}

// CreateLinks is a transfer.CreateLinks. Where a proxy refuses a batch as too large, it sends smaller pieces.
func (c *Client) CreateLinks(ctx context.Context, batch transfer.Batch, each func(transfer.Result) error) error {
	for rest, sent := batch.Rows, 0; len(rest) > 0; {
		rows := firstLines(rest, int(c.maxBulkBytes.Load()))
		count, answered := bytes.Count(rows, newline), 0
		// The server knows a row by its key and line. Blank lines keep that line, however a batch is cut.
		piece := batch
		piece.Rows = append(bytes.Repeat(newline, sent), rows...)
		err := c.sendRows(ctx, piece, func(result transfer.Result) error {
			answered++
			return each(result)
		})
		refusal, refused := errors.AsType[*Error](err)
		tooLarge := refused && refusal.Status == http.StatusRequestEntityTooLarge
		switch {
		case tooLarge && count > 1:
			c.maxBulkBytes.Store(int64(len(rows) / 2))
			continue
		case tooLarge:
			err = each(rowTooLarge)
		case err == nil && answered != count: // the next piece's results would go to the wrong rows
			err = problem.Unavailable(nil, "the server's answer ended early")
		}
		if err != nil {
			return err
		}
		rest, sent = rest[len(rows):], sent+count
	}
	return nil
}

var newline = []byte("\n")

// firstLines returns the lines that fit in limit, and at least one. A limit of zero is none.
func firstLines(text []byte, limit int) []byte {
	if limit == 0 || len(text) <= limit {
		return text
	}
	return text[:max(bytes.LastIndex(text[:limit], newline), bytes.Index(text, newline))+1]
}

func (c *Client) sendRows(ctx context.Context, batch transfer.Batch, each func(transfer.Result) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(bulkSilence, cancel)
	defer silence.Stop()
	query := url.Values{"brief": {"true"}, "renew": {"true"}, "dry_run": {strconv.FormatBool(batch.DryRun)}}
	request, err := c.NewRequest(ctx, http.MethodPost, "/v1/links/bulk", query, bytes.NewReader(batch.Rows))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	if batch.Key != "" {
		request.Header.Set("Idempotency-Key", batch.Key)
	}
	answer, err := c.Do(request)
	if err != nil {
		return asProblem(err)
	}
	defer answer.Close()
	lines := bufio.NewScanner(answer)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	for lines.Scan() {
		var result transfer.Result
		if json.Unmarshal(lines.Bytes(), &result) != nil || result.ShortURL == "" && result.Error == "" {
			return problem.Unavailable(lines.Err(), "the server's answer broke off")
		}
		silence.Stop() // each may wait for whoever reads our output
		if err := each(result); err != nil {
			return err
		}
		silence.Reset(bulkSilence)
	}
	return asProblem(lines.Err())
}

// asProblem says what a job can do about an error. One that is no answer of the API may pass.
func asProblem(err error) error {
	if err == nil {
		return nil
	}
	kind := problem.KindUnavailable
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Status < 500 && refusal.Status != http.StatusTooManyRequests {
		kind = cmp.Or(map[int]problem.Kind{
			http.StatusUnauthorized: problem.KindUnauthenticated,
			http.StatusForbidden:    problem.KindForbidden,
			http.StatusNotFound:     problem.KindNotFound,
			http.StatusConflict:     problem.KindConflict,
		}[refusal.Status], problem.KindInvalid)
	}
	return &problem.Error{Kind: kind, Message: err.Error(), Cause: err}
}

// Export opens the stream of an export. Empty filters are left out.
func (c *Client) Export(ctx context.Context, domain, campaign, tag string) (io.ReadCloser, error) {
	request, err := c.NewRequest(ctx, http.MethodGet, "/v1/export", url.Values{"domain": {domain}, "campaign": {campaign}, "tag": {tag}}, nil)
	if err != nil {
		return nil, err
	}
	return c.Do(request)
}

// BaseURL returns the address of the server's default domain.
func (c *Client) BaseURL(ctx context.Context) (*url.URL, error) {
	me, err := Get[struct {
		BaseURL string `json:"base_url"`
	}](ctx, c, "/v1/me", nil)
	if err != nil {
		return nil, err
	}
	return url.Parse(me.BaseURL)
}

// VerificationToken returns a token with which requests to an edge are not visits.
func (c *Client) VerificationToken(ctx context.Context) (string, error) {
	granted, err := Call[struct{ Token string }, struct{}](ctx, c, http.MethodPost, "/v1/verifications", nil, nil)
	return granted.Token, err
}

// Registry returns the server's domains and campaigns as an import needs them.
func (c *Client) Registry() transfer.Registry { return registry{c} }

type registry struct{ *Client }

func (r registry) Domains(ctx context.Context) ([]layout.Domain, error) {
	return wholeList[layout.Domain](ctx, r.Client, "/v1/domains")
}

func (r registry) Campaigns(ctx context.Context) ([]layout.Campaign, error) {
	return wholeList[layout.Campaign](ctx, r.Client, "/v1/campaigns")
}

func (r registry) CreateDomain(ctx context.Context, domain layout.Domain) error {
	return store(ctx, r.Client, http.MethodPost, "/v1/domains", &domain)
}

func (r registry) SetDomain(ctx context.Context, name string, settings layout.DomainSettings) error {
	return store(ctx, r.Client, http.MethodPatch, "/v1/domains/"+url.PathEscape(name), &settings)
}

func (r registry) CreateCampaign(ctx context.Context, campaign layout.Campaign) error {
	return store(ctx, r.Client, http.MethodPost, "/v1/campaigns", &campaign)
}

// store waits out the API's rate limit, which a file of many campaigns can reach.
func store[In any](ctx context.Context, c *Client, method, path string, body *In) error {
	for try := 1; ; try++ {
		_, err := Call[struct{}](ctx, c, method, path, nil, body)
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Status != http.StatusTooManyRequests || try == 120 {
			return asProblem(err)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func wholeList[Item any](ctx context.Context, c *Client, path string) ([]Item, error) {
	var items []Item
	for cursor := new(string); cursor != nil; {
		list, err := Get[page.Of[Item]](ctx, c, path, url.Values{"cursor": {*cursor}})
		if err != nil {
			return nil, asProblem(err)
		}
		items, cursor = append(items, list.Items...), list.NextCursor
	}
	return items, nil
}

package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"time"

	pipit "pipit/control/client"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer"
)

// bulkSilence is how long a bulk stream may give no result before it counts as broken.
const bulkSilence = time.Minute

var rowTooLarge = transfer.Result{
	Status: http.StatusRequestEntityTooLarge, Error: "the row is larger than the proxy in front of Pipit allows",
}

// CreateLinks is a transfer.CreateLinks. Where a proxy refuses a batch as too large, it sends smaller pieces.
func (c *Client) CreateLinks(ctx context.Context, batch transfer.Batch, each func(transfer.Result) error) error {
	for sent := 0; sent < len(batch.Rows); {
		// The server knows a row by its key and line. Blank lines keep that line, however a batch is cut.
		body := bytes.NewBuffer(bytes.Repeat([]byte("\n"), sent))
		count, err := encodeRows(body, batch.Rows[sent:], int(c.maxBulkBytes.Load()))
		if err != nil {
			return err
		}
		answered := 0
		err = c.sendRows(ctx, batch, body.Bytes(), func(result transfer.Result) error {
			answered++
			return each(result)
		})
		tooLarge := Status(err) == http.StatusRequestEntityTooLarge
		switch {
		case tooLarge && count > 1:
			c.maxBulkBytes.Store(int64((body.Len() - sent) / 2))
			continue
		case tooLarge:
			err = each(rowTooLarge)
		case err == nil && answered != count: // the next piece's results would go to the wrong rows
			err = problem.Unavailable(nil, "the server's answer ended early")
		}
		if err != nil {
			return err
		}
		sent += count
	}
	return nil
}

// encodeRows writes as NDJSON the rows that fit in limit, and at least one. A limit of zero is none.
func encodeRows(body *bytes.Buffer, rows []transfer.Row, limit int) (count int, err error) {
	encoder, size := transfer.NewEncoder(body), 0
	for ; count < len(rows) && err == nil; count++ {
		size += rows[count].Bytes
		if limit > 0 && size > limit && count > 0 {
			break
		}
		err = encoder.Encode(rows[count].Draft)
	}
	return count, err
}

func (c *Client) sendRows(
	ctx context.Context, batch transfer.Batch, body []byte, each func(transfer.Result) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(bulkSilence, cancel)
	defer silence.Stop()
	query := url.Values{"brief": {"true"}, "renew": {"true"}}
	if batch.DryRunID != "" {
		query.Set("dry_run", "true")
		query.Set("dry_run_id", batch.DryRunID)
	}
	request, err := c.NewRequest(ctx, http.MethodPost, "/v1/links/bulk", query, bytes.NewReader(body))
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
	if IsFinal(err) {
		kind = cmp.Or(map[int]problem.Kind{
			http.StatusUnauthorized: problem.KindUnauthenticated,
			http.StatusForbidden:    problem.KindForbidden,
			http.StatusNotFound:     problem.KindNotFound,
			http.StatusConflict:     problem.KindConflict,
		}[Status(err)], problem.KindInvalid)
	}
	return &problem.Error{Kind: kind, Message: err.Error(), Cause: err}
}

// Export opens the stream of an export. Empty filters are left out.
func (c *Client) Export(ctx context.Context, domain, campaign, tag string) (io.ReadCloser, error) {
	query := url.Values{"domain": {domain}, "campaign": {campaign}, "tag": {tag}}
	request, err := c.NewRequest(ctx, http.MethodGet, "/v1/export", query, nil)
	if err != nil {
		return nil, err
	}
	return c.Do(request)
}

// BaseURL returns the address of the server's default domain.
func (c *Client) BaseURL(ctx context.Context) (*url.URL, error) {
	me, err := pipit.Get[struct {
		BaseURL string `json:"base_url"`
	}](ctx, c.Client, "/v1/me", nil)
	if err != nil {
		return nil, err
	}
	return url.Parse(me.BaseURL)
}

// VerificationToken returns a token with which requests to an edge are not visits.
func (c *Client) VerificationToken(ctx context.Context) (string, error) {
	granted, err := pipit.Call[struct{ Token string }, struct{}](ctx, c.Client, http.MethodPost,
		"/v1/verifications", nil, nil)
	return granted.Token, err
}

// NextCodes foretells the lengths of a domain's generated codes. No name means the default domain.
func (c *Client) NextCodes(ctx context.Context, domain string) (links.NextCodes, error) {
	path := "/v1/domains/" + url.PathEscape(cmp.Or(domain, "localhost")) + "/codes"
	return pipit.Get[links.NextCodes](ctx, c.Client, path, nil)
}

package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/api/backlog"
	"pipit/control/internal/web/download"
	"pipit/control/internal/web/gate"
)

const maxRowBytes = 64 << 10

// RowError stands in a bulk answer for a row that has no link.
type RowError struct {
	Line    int      `json:"line"`
	Error   string   `json:"error"`
	Status  int      `json:"status" doc:"What a single create would have answered. 503 ends the stream; send the request again."`
	Differs []string `json:"differs,omitempty" doc:"With 409: where the link that the row matches is not as it asks."`
}

// BriefLink is the least that a sender needs of a new link.
type BriefLink struct {
	ShortURL string   `json:"short_url"`
	Domain   string   `json:"domain"`
	Code     string   `json:"code"`
	Reused   bool     `json:"reused,omitempty"`
	Expired  bool     `json:"expired,omitempty" doc:"Its expiry has passed already."`
	Replayed bool     `json:"replayed,omitempty" doc:"An earlier request with this Idempotency-Key made it."`
	Differs  []string `json:"differs,omitempty" doc:"Where a link that was there already is not as the row asks."`
}

type bulkRequest struct {
	Domain         string `query:"domain" doc:"For rows that have none."`
	Campaign       string `query:"campaign" doc:"For rows that have none."`
	DryRun         bool   `query:"dry_run" doc:"Check every row, and store nothing."`
	DryRunID       string `query:"dry_run_id" maxLength:"255" doc:"Any ID. Dry runs that share it see each other's links."`
	Brief          bool   `query:"brief" doc:"Answer with the short URL, its parts and any remarks."`
	Renew          bool   `query:"renew" doc:"Make a new link where the Idempotency-Key has a deleted one."`
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, the same row on the same line gives the same link."`
}

func (a *API) bulk(_ context.Context, actor access.Actor, in *bulkRequest) (*huma.StreamResponse, error) {
	err := cmp.Or(problem.CheckText("Idempotency-Key", in.IdempotencyKey, 255),
		problem.CheckText("dry_run_id", in.DryRunID, 255))
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex() // HTTP/2 is so already
		w.Header().Set("Content-Type", ndjson)
		w.Header().Set("X-Accel-Buffering", "no")

		// Many clients read nothing until they have sent everything, so results wait in a backlog.
		body, results := newBulkBody(w, r), backlog.New()
		var sending sync.WaitGroup
		sending.Go(func() {
			<-body.mayAnswer
			_ = results.Send(func(p []byte) error { // a failure reaches the job through its next write
				_, err := w.Write(p)
				return errors.Join(err, control.Flush())
			})
		})
		rows := &rowReader{in: bufio.NewReaderSize(body, maxRowBytes+2), defaults: in}
		options := links.BulkOptions{IdempotencyKey: in.IdempotencyKey, Renew: in.Renew, DryRun: in.DryRun}
		options.DryRunID = in.DryRunID
		if in.DryRun && in.DryRunID == "" { // a run of one request
			options.DryRunID = rand.Text()
			// Notes that outlast a failure here go after a day.
			defer func() { _ = a.Links.EndDryRun(context.WithoutCancel(r.Context()), actor, options.DryRunID) }()
		}
		err := a.Links.Bulk(r.Context(), actor, options, links.BulkStream{
			Next: rows.next, Interrupt: body.interrupt,
			Emit: func(done []links.Result) error { return writeResults(results, done, in.Brief) },
		})
		body.close()
		results.Close(func() { _ = control.SetWriteDeadline(time.Now().Add(download.StallTimeout)) })
		sending.Wait()
		_ = control.SetWriteDeadline(time.Time{})
		if err != nil {
			panic(http.ErrAbortHandler)
		}
	}}, err
}

func writeResults(w io.Writer, results []links.Result, brief bool) error {
	var (
		lines bytes.Buffer
		out   = newEncoder(&lines)
		last  error
		p     *gate.Problem
	)
	for i := range results {
		var err error
		switch r := &results[i]; {
		case r.Err != nil:
			if !errors.Is(r.Err, last) { // an outage is logged once, not for each row
				last, p = r.Err, gate.ProblemOf(r.Err)
			}
			err = out.Encode(RowError{r.Line, p.Detail, p.Status, r.Differs})
		case brief:
			expired := r.Status == links.StatusExpired
			err = out.Encode(BriefLink{r.ShortURL, r.Domain, r.Code, r.Reused, expired, r.Replayed, r.Differs})
		default:
			err = out.Encode(&r.View)
		}
		if err != nil {
			return err
		}
	}
	_, err := w.Write(lines.Bytes())
	return err
}

// rowReader reads NDJSON. Blank lines count as lines, and are no rows.
type rowReader struct {
	in       *bufio.Reader
	defaults *bulkRequest
	line     int
}

func (r *rowReader) next() (links.Row, error) {
	for {
		text, err := r.in.ReadSlice('\n')
		r.line++
		tooLong := len(bytes.TrimRight(text, "\r\n")) > maxRowBytes
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = r.in.ReadSlice('\n')
			tooLong = true
		}
		row := links.Row{Line: r.line, Bytes: len(text)}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return row, err
		case tooLong:
			row.Err = problem.Invalid("row", "is larger than the limit of 64 KiB")
			return row, nil
		case len(bytes.TrimSpace(text)) > 0:
			row.Draft, row.Err = links.DecodeDraft(text)
			row.Draft.Domain = cmp.Or(row.Draft.Domain, r.defaults.Domain)
			row.Draft.Campaign = cmp.Or(row.Draft.Campaign, r.defaults.Campaign)
			return row, nil
		case err != nil:
			return row, err
		}
	}
}

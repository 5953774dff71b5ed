package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/api/backlog"
	"pipit/control/internal/links"
	"pipit/control/internal/problem"
)

const maxRowBytes = 64 << 10

// RowError stands in a bulk answer for a row that has no link.
type RowError struct {
	Line   int    `json:"line"`
	Error  string `json:"error"`
	Status int    `json:"status" doc:"What a single create would have answered. 503 ends the stream; send the request again."`
}

// BriefLink is the least that a sender needs of a new link.
type BriefLink struct {
	ShortURL string `json:"short_url"`
	Domain   string `json:"domain"`
	Code     string `json:"code"`
	Reused   bool   `json:"reused,omitempty"`
}

type bulkRequest struct {
	Domain         string `query:"domain" doc:"For rows that have none."`
	Campaign       string `query:"campaign" doc:"For rows that have none."`
	DryRun         bool   `query:"dry_run" doc:"Check every row, and store nothing."`
	Brief          bool   `query:"brief" doc:"Answer with short_url, domain, code and reused alone."`
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, the same row on the same line gives the same link."`
}

func (a *API) bulk(_ context.Context, actor access.Actor, in *bulkRequest) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex() // HTTP/2 is so already
		w.Header().Set("Content-Type", ndjson)
		w.Header().Set("X-Accel-Buffering", "no")

		// Many clients read nothing until they have sent everything, so results wait in a backlog.
		results := backlog.New()
		var sending sync.WaitGroup
		sending.Go(func() {
			results.Send(func(p []byte) error {
				_, err := w.Write(p)
				return errors.Join(err, control.Flush())
			})
		})
		rows := &rowReader{in: bufio.NewReaderSize(patientReader{r.Body, control}, maxRowBytes+2), defaults: in}
		err := a.Links.Bulk(r.Context(), actor, links.BulkOptions{IdempotencyKey: in.IdempotencyKey, DryRun: in.DryRun}, links.BulkStream{
			Next: rows.next, Interrupt: func() { _ = control.SetReadDeadline(time.Now()) }, Emit: func(done []links.Result) error { return writeResults(results, done, in.Brief) },
		})
		results.Close(func() { _ = control.SetWriteDeadline(time.Now().Add(stallTimeout)) })
		sending.Wait()
		_ = control.SetWriteDeadline(time.Time{})
		if err != nil {
			panic(http.ErrAbortHandler)
		}
	}}, problem.CheckText("Idempotency-Key", in.IdempotencyKey, 255)
}

func writeResults(w io.Writer, results []links.Result, brief bool) error {
	var (
		lines bytes.Buffer
		out   = newEncoder(&lines)
		last  error
		p     *Problem
	)
	for i := range results {
		var err error
		switch r := &results[i]; {
		case r.Err != nil:
			if !errors.Is(r.Err, last) { // an outage is logged once, not for each row
				last, p = r.Err, problemOf(r.Err)
			}
			err = out.Encode(RowError{r.Line, p.Detail, p.Status})
		case brief:
			err = out.Encode(BriefLink{r.ShortURL, r.Domain, r.Code, r.Reused})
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
			row.Draft.Domain, row.Draft.Campaign = cmp.Or(row.Draft.Domain, r.defaults.Domain), cmp.Or(row.Draft.Campaign, r.defaults.Campaign)
			return row, nil
		case err != nil:
			return row, err
		}
	}
}

// patientReader gives each read of a long request its own deadline.
type patientReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (r patientReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(stallTimeout))
	defer func() { _ = r.control.SetReadDeadline(time.Time{}) }()
	return r.body.Read(p)
}

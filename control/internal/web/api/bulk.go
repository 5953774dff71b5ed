package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
)

// RowError stands in a bulk answer for a row that has no link.
type RowError struct {
	Line    int      `json:"line"`
	Error   string   `json:"error"`
	Status  int      `json:"status" doc:"What a single create would have answered. 401 and 503 end the stream; after 503, send the request again."`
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
	Track          bool   `query:"track_conversions" doc:"For every row."`
	DryRun         bool   `query:"dry_run" doc:"Check every row, and store nothing."`
	DryRunID       string `query:"dry_run_id" maxLength:"255" doc:"Any ID. Dry runs that share it see each other's links."`
	Brief          bool   `query:"brief" doc:"Answer with the short URL, its parts and any remarks."`
	Renew          bool   `query:"renew" doc:"Make a new link where the Idempotency-Key has a deleted one."`
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, the same row on the same line gives the same link."`
}

func (a *API) bulk(_ context.Context, actor access.Actor, in *bulkRequest) (*huma.StreamResponse, error) {
	err := cmp.Or(problem.CheckText("Idempotency-Key", in.IdempotencyKey, 255),
		problem.CheckText("dry_run_id", in.DryRunID, 255))
	return a.streamLines(func(ctx context.Context, lines *lineReader, out io.Writer) error {
		options := links.BulkOptions{IdempotencyKey: in.IdempotencyKey, Renew: in.Renew, DryRun: in.DryRun}
		options.DryRunID = in.DryRunID
		if in.DryRun && in.DryRunID == "" { // a run of one request
			options.DryRunID = rand.Text()
			// Notes that outlast a failure here go after a day.
			defer func() { _ = a.Links.EndDryRun(context.WithoutCancel(ctx), actor, options.DryRunID) }()
		}
		return a.Links.Bulk(ctx, actor, options, links.BulkStream{
			Next: func() (links.Row, error) { return in.nextRow(lines) }, Interrupt: lines.interrupt,
			Emit: func(done []links.Result) error { return writeResults(out, done, in.Brief) },
		})
	}), err
}

func (in *bulkRequest) nextRow(lines *lineReader) (links.Row, error) {
	text, err := lines.next()
	row := links.Row{Line: text.number, Bytes: len(text.bytes), Err: text.err}
	if err == nil && text.err == nil {
		row.Draft, row.Err = links.DecodeDraft(text.bytes)
		row.Draft.Domain = cmp.Or(row.Draft.Domain, in.Domain)
		row.Draft.Campaign = cmp.Or(row.Draft.Campaign, in.Campaign)
		row.Draft.TrackConversions = row.Draft.TrackConversions || in.Track
	}
	return row, err
}

func writeResults(w io.Writer, results []links.Result, brief bool) error {
	var problems lineProblems
	return writeLines(w, len(results), func(i int) any {
		r := &results[i]
		switch {
		case r.Err != nil:
			p := problems.of(r.Err)
			return RowError{r.Line, p.Detail, p.Status, r.Differs}
		case brief:
			expired := r.Status == links.StatusExpired
			return BriefLink{r.ShortURL, r.Domain, r.Code, r.Reused, expired, r.Replayed, r.Differs}
		}
		return &r.View
	})
}

package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/access"
	"pipit/control/internal/conversions"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/reports"
)

// ConversionError stands in a bulk answer for a line that was not recorded.
type ConversionError struct {
	Line         int    `json:"line"`
	Error        string `json:"error"`
	Status       int    `json:"status" doc:"What a single request would have answered. 401 and 503 end the stream; after 503, send the request again."`
	Unattributed bool   `json:"unattributed,omitempty" doc:"The line is sound, but no link can be credited with it."`
}

func (a *API) conversionRoutes() {
	draft := reflect.TypeFor[conversions.Draft]()
	record := register(a, editor("POST /v1/conversions", "recordConversion",
		"Record a lead, a sale or a refund").created().takes(draft), a.recordConversion)
	recorded := record.Responses["201"].Content
	record.Responses["200"] = &huma.Response{Description: "It had been recorded before", Content: recorded}

	bulk := register(a, editor("POST /v1/conversions/bulk", "recordConversions",
		"Record many conversions: NDJSON in, and a line out for each").streaming(), a.recordConversions)
	bulk.RequestBody = linesOf[conversions.Draft](a, "One ConversionDraft on each line.")
	bulk.Responses["200"].Content = content{ndjson: {Schema: &huma.Schema{
		OneOf: []*huma.Schema{schemaOf[conversions.Result](a), schemaOf[ConversionError](a)},
	}}}

	listing[conversions.Conversion](a, viewer("GET /v1/conversions", "listConversions",
		"List conversions, newest first, or download them all"), a.listConversions)
}

func (a *API) recordConversion(ctx context.Context, actor access.Actor,
	in *withBody) (*statusAnswer[conversions.Result], error) {
	draft, err := jsonbody.Decode[conversions.Draft](in.RawBody)
	if err != nil {
		return nil, err
	}
	result, err := a.Conversions.Record(ctx, actor, draft)
	if result.Repeated {
		return &statusAnswer[conversions.Result]{http.StatusOK, result}, err
	}
	return &statusAnswer[conversions.Result]{http.StatusCreated, result}, err
}

func (a *API) recordConversions(_ context.Context, actor access.Actor, in *struct {
	DryRun bool `query:"dry_run" doc:"Check every line, and store nothing. A line sees the others of its 2,000."`
}) (*huma.StreamResponse, error) {
	return a.streamLines(func(ctx context.Context, lines *lineReader, out io.Writer) error {
		return a.Conversions.Bulk(ctx, actor, in.DryRun, conversions.Stream{
			Interrupt: lines.interrupt,
			Next: func() (conversions.Line, error) {
				text, err := lines.next()
				line := conversions.Line{Number: text.number, Err: text.err}
				if err == nil && text.err == nil {
					line.Draft, line.Err = jsonbody.Decode[conversions.Draft](text.bytes)
				}
				return line, err
			},
			Emit: func(done []conversions.Line, results []conversions.Result) error {
				return writeConversions(out, done, results)
			},
		})
	}), nil
}

func writeConversions(w io.Writer, lines []conversions.Line, results []conversions.Result) error {
	var problems lineProblems
	return writeLines(w, len(results), func(i int) any {
		r := &results[i]
		if r.Err == nil {
			return r
		}
		p := problems.of(r.Err)
		return ConversionError{lines[i].Number, p.Detail, p.Status, errors.Is(r.Err, conversions.ErrUnattributed)}
	})
}

func (a *API) listConversions(ctx context.Context, actor access.Actor, in *struct {
	reports.ConversionQuestion
	page.Request
	Listing
}) (*huma.StreamResponse, error) {
	if media := in.download(); media != "" {
		write, err := a.Reports.DownloadConversions(ctx, actor, in.ConversionQuestion, media != ndjson)
		return stream(media, write), err
	}
	list, err := a.Reports.SingleConversions(ctx, actor, in.ConversionQuestion, in.Request)
	return onePage(list), err
}

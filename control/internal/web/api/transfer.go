package api

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/transfer"
	"pipit/shared/wire"
)

const (
	ndjson = "application/x-ndjson"
	// stallTimeout ends a stream whose other side has stopped.
	stallTimeout = 2 * time.Minute
)

// Verification lets `pipit verify` ask an edge about the workspace's links.
type Verification struct {
	Token     string    `json:"token" doc:"Send it to an edge in the header Pipit-Verify. Such a request counts no click and spends no limit."`
	ExpiresAt time.Time `json:"expires_at"`
}

func (a *API) transferRoutes() {
	bulk := register(a, route{pattern: "POST /v1/links/bulk", id: "createLinks", role: access.Editor, summary: "Make any number of links, with a result for each", streams: true}, a.bulk)
	// A schema is of the whole body. Given a row's, a generated client would send one object that it cannot encode.
	bulk.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{ndjson: {Schema: &huma.Schema{
		Type: huma.TypeString, Description: "One LinkDraft on each line.", Extensions: map[string]any{"x-line": a.media(reflect.TypeFor[links.Draft]()).Schema},
	}}}}
	bulk.Responses["200"].Content = map[string]*huma.MediaType{ndjson: {Schema: &huma.Schema{AnyOf: []*huma.Schema{
		a.media(reflect.TypeFor[links.View]()).Schema, a.media(reflect.TypeFor[BriefLink]()).Schema, a.media(reflect.TypeFor[RowError]()).Schema,
	}}}}

	export := register(a, route{pattern: "GET /v1/export", id: "exportLinks", role: access.Editor, summary: "Download domains, campaigns and links, losslessly", streams: true},
		func(ctx context.Context, actor access.Actor, in *transfer.ExportFilter) (*huma.StreamResponse, error) {
			write, err := a.Transfer.Export(ctx, actor, *in)
			return download(ndjson, write), err
		})
	export.Responses["200"].Content = map[string]*huma.MediaType{ndjson: {}}

	handle(a, route{pattern: "POST /v1/verifications", id: "createVerification", role: access.Editor, summary: "Get a token for checking links without visiting them", status: http.StatusCreated},
		func(_ context.Context, actor access.Actor, _ *struct{}) (Verification, error) {
			v := wire.Verification{Workspace: actor.Workspace, Expires: time.Now().Add(time.Hour).Truncate(time.Second)}
			return Verification{v.Token(a.edgeToken), v.Expires}, nil
		})
}

// download streams what write writes. A failure breaks the connection, so that half a file never looks whole.
func download(contentType string, write func(io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", contentType)
		_, w := humago.Unwrap(ctx)
		out := bufio.NewWriterSize(patientWriter{w}, 64<<10)
		err := write(out)
		if err == nil {
			err = out.Flush()
		}
		if err != nil {
			httperr.Public(err)
			panic(http.ErrAbortHandler)
		}
	}}
}

// patientWriter gives each write of a long response its own deadline.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Write(p []byte) (int, error) {
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(stallTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	return w.ResponseWriter.Write(p)
}

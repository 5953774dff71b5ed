package api

import (
	"context"
	"io"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/transfer"
	"pipit/control/internal/web/download"
	"pipit/shared/wire"
)

const ndjson = "application/x-ndjson"

// Verification lets `pipit verify` ask an edge about the workspace's links.
type Verification struct {
	Token     string    `json:"token" doc:"Send it to an edge in the header Pipit-Verify. Such a request counts no click and spends no limit."`
	ExpiresAt time.Time `json:"expires_at"`
}

func (a *API) transferRoutes() {
	bulk := register(a, editor("POST /v1/links/bulk", "createLinks",
		"Make any number of links, with a result for each").streaming(), a.bulk)
	bulk.RequestBody = linesOf[links.Draft](a, "One LinkDraft on each line.")
	results := []*huma.Schema{schemaOf[links.View](a), schemaOf[BriefLink](a), schemaOf[RowError](a)}
	bulk.Responses["200"].Content = content{ndjson: {Schema: &huma.Schema{AnyOf: results}}}

	perform(a, editor("POST /v1/dry-runs/{name}", "tryStep",
		"Try a write to a domain or a campaign in a dry run").takes(reflect.TypeFor[transfer.DryRunStep]()),
		func(ctx context.Context, actor access.Actor, in *namedWithBody) error {
			step, err := jsonbody.Decode[transfer.DryRunStep](in.RawBody)
			if err != nil {
				return err
			}
			return a.Transfer.Try(ctx, actor, in.Name, step)
		})
	remove[Named](a, editor("DELETE /v1/dry-runs/{name}", "endDryRun", "Forget what a dry run would have stored"),
		a.Links.EndDryRun)

	export := register(a, editor("GET /v1/export", "exportLinks",
		"Download domains, campaigns and links, losslessly").streaming(),
		func(ctx context.Context, actor access.Actor, in *transfer.ExportFilter) (*huma.StreamResponse, error) {
			write, err := a.Transfer.Export(ctx, actor, *in)
			return stream(ndjson, write), err
		})
	export.Responses["200"].Content = content{ndjson: {}}

	handle(a, editor("POST /v1/verifications", "createVerification",
		"Get a token for checking links without visiting them").created(),
		func(_ context.Context, actor access.Actor, _ *struct{}) (Verification, error) {
			v := wire.Verification{Workspace: actor.Workspace, Expires: time.Now().Add(time.Hour).Truncate(time.Second)}
			return Verification{v.Token(a.edgeToken), v.Expires}, nil
		})
}

// stream answers with what write writes.
func stream(contentType string, write func(io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		_, w := humago.Unwrap(ctx)
		download.Send(w, contentType, write)
	}}
}

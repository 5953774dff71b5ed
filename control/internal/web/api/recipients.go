package api

import (
	"context"
	"io"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/recipients"
	"pipit/control/internal/web/download"
	"pipit/control/internal/web/gate"
	"pipit/shared/ops"
)

const (
	csvMedia      = "text/csv"
	workbookMedia = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

func (a *API) recipientRoutes() {
	all := register(a, viewer("GET /v1/campaigns/{name}/recipients", "listRecipients",
		"List who clicked and converted, or download them all").streaming(), a.listRecipients)
	all.Responses["200"].Content = content{
		"application/json": a.media(reflect.TypeFor[page.Of[recipients.Recipient]]()), csvMedia: {},
	}

	unclicked := register(a, viewer("POST /v1/campaigns/{name}/unclicked", "keepUnclickedRows",
		"Send a spreadsheet, and get back the rows that did not click").streaming(), a.unclicked)
	file := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	unclicked.RequestBody = &huma.RequestBody{Required: true, Content: content{"application/octet-stream": file}}
	unclicked.Responses["200"].Content = content{csvMedia: {}, workbookMedia: {}}

	handle(a, viewer("GET /v1/campaigns/{name}/funnel", "getFunnel", "Count who clicked and converted, and how soon"),
		func(ctx context.Context, actor access.Actor, in *struct {
			Named
			recipients.Counting
		}) (*recipients.Funnel, error) {
			return a.Recipients.Funnel(ctx, actor, in.Name, in.IncludeSuspected)
		})
}

func (a *API) listRecipients(ctx context.Context, actor access.Actor, in *struct {
	Named
	recipients.Filter
	page.Request
	Format string `query:"format" enum:"json,csv" doc:"csv streams every recipient, with no paging."`
	Accept string `header:"Accept" hidden:"true"`
}) (*huma.StreamResponse, error) {
	if in.Format == "csv" || in.Format == "" && strings.HasPrefix(in.Accept, csvMedia) {
		write, err := a.Recipients.Download(ctx, actor, in.Name, in.Filter)
		return stream(csvMedia+"; charset=utf-8", write), err
	}
	list, err := a.Recipients.List(ctx, actor, in.Name, in.Filter, in.Request)
	return stream("application/json", func(w io.Writer) error { return gate.NewEncoder(w).Encode(list) }), err
}

type unclickedRequest struct {
	Named
	recipients.Sheet
	file io.Reader
}

// Resolve takes the body unread, since it can be far larger than other routes'.
func (in *unclickedRequest) Resolve(ctx huma.Context) []error {
	r, w := humago.Unwrap(ctx)
	ops.AllowPauses(w, r, download.StallTimeout)
	in.file = r.Body
	return nil
}

func (a *API) unclicked(ctx context.Context, actor access.Actor, in *unclickedRequest) (*huma.StreamResponse, error) {
	rows, err := a.Recipients.Unclicked(ctx, actor, in.Name, in.Sheet, in.file)
	if err != nil {
		return nil, err
	}
	media := csvMedia
	if rows.Workbook {
		media = workbookMedia
	}
	return stream(media, func(w io.Writer) error {
		defer rows.Close()
		return rows.Write(ctx, w)
	}), nil
}

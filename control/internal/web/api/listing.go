package api

import (
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/web/gate"
)

// Listing is the choice between a page of a list and a download of all of it.
type Listing struct {
	Format string `query:"format" enum:"json,csv,ndjson" doc:"csv and ndjson stream the whole list, with no paging."`
	Accept string `header:"Accept" hidden:"true"`
}

// listing adds a route whose input has a Listing.
func listing[Item, In any](a *API, r route, call useCase[*In, *huma.StreamResponse]) {
	register(a, r.streaming(), call).Responses["200"].Content = content{
		"application/json": a.media(reflect.TypeFor[page.Of[Item]]()),
		ndjson:             a.media(reflect.TypeFor[Item]()), csvMedia: {},
	}
}

// download returns the media type of the download that is asked for, if one is.
func (l Listing) download() string {
	asked := func(format, media string) bool {
		return l.Format == format || l.Format == "" && strings.HasPrefix(l.Accept, media)
	}
	switch {
	case asked("csv", csvMedia):
		return csvMedia + "; charset=utf-8"
	case asked("ndjson", ndjson):
		return ndjson
	}
	return ""
}

func onePage[Item any](list page.Of[Item]) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/json")
		_ = gate.NewEncoder(ctx.BodyWriter()).Encode(list) // the caller may have left
	}}
}

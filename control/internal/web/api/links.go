package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
)

// LinkPath names a link in a route.
type LinkPath struct {
	Code   string `path:"code"`
	Domain string `query:"domain" doc:"The default domain unless set."`
}

func (p LinkPath) key() links.Ref { return links.Ref{Domain: p.Domain, Code: p.Code} }

type linkWithBody struct {
	LinkPath
	withBody
}

func (a *API) linkRoutes() {
	create := register(a, editor("POST /v1/links", "createLink",
		"Make a link, or get the one that the URL has").created().takes(reflect.TypeFor[links.Draft]()), a.createLink)
	link := create.Responses["201"].Content
	create.Responses["200"] = &huma.Response{Description: "An existing link was reused", Content: link}

	handle(a, viewer("GET /v1/links", "listLinks", "List and search links, newest first"),
		func(ctx context.Context, actor access.Actor, in *struct {
			search.Filter
			Health string `query:"health" enum:"broken" doc:"Only the links that health checks find broken."`
			page.Request
		}) (page.Of[links.View], error) {
			return a.Health.List(ctx, actor, in.Filter, in.Health, in.Request)
		})
	list(a, viewer("GET /v1/broken-destinations", "listBrokenDestinations",
		"List the pages that health checks find broken, busiest first"), a.Health.Broken)
	handle(a, viewer("GET /v1/links/{code}", "getLink", "Read a link"), at[LinkPath](a.Links.Get))
	handle(a, editor("PATCH /v1/links/{code}", "editLink", "Edit a link").takes(reflect.TypeFor[linkPatch]()),
		func(ctx context.Context, actor access.Actor, in *linkWithBody) (links.View, error) {
			edit, err := decodeEdit(in.RawBody)
			if err != nil {
				return links.View{}, err
			}
			return a.Links.Edit(ctx, actor, in.key(), edit)
		})
	perform(a, editor("DELETE /v1/links/{code}", "deleteLink", "Delete a link; its code stays taken"),
		func(ctx context.Context, actor access.Actor, in *struct {
			LinkPath
			KeepFallback bool `query:"keep_fallback" default:"true" doc:"false also ends the redirect to fallback_url, even of a link that is deleted already."`
		}) error {
			return a.Links.Delete(ctx, actor, in.key(), in.KeepFallback)
		})
	handle(a, viewer("GET /v1/links/{code}/history", "listLinkHistory", "List a link's versions"),
		func(ctx context.Context, actor access.Actor, in *struct {
			LinkPath
			page.Request
		}) (page.Of[links.Revision], error) {
			return a.Links.History(ctx, actor, in.key(), in.Request)
		})

	type restoration struct {
		Version int32 `json:"version"`
	}
	acceptAt[linkWithBody](a, editor("POST /v1/links/{code}/restore", "restoreLink", "Go back to an earlier version"),
		func(ctx context.Context, actor access.Actor, ref links.Ref, wanted restoration) (links.Restored, error) {
			return a.Links.Restore(ctx, actor, ref, wanted.Version)
		})
	acceptAt[linkWithBody](a, viewer("POST /v1/links/{code}/explain", "explainLink",
		"Say which rule a visitor would meet"),
		func(ctx context.Context, actor access.Actor, ref links.Ref, visit links.Visit) (links.Explanation, error) {
			return a.Links.Explain(ctx, actor, ref, visit, a.Places)
		})
}

type created struct {
	Status int
	ETag   string `header:"ETag"`
	Body   links.View
}

func (a *API) createLink(ctx context.Context, actor access.Actor, in *struct {
	Domain         string `query:"domain" doc:"Used if the body has none."`
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, the same request with this key gives the same link."`
	RawBody        []byte
}) (*created, error) {
	draft, err := links.DecodeDraft(in.RawBody)
	if err != nil {
		return nil, err
	}
	draft.Domain = cmp.Or(draft.Domain, in.Domain)
	view, err := a.Links.Create(ctx, actor, draft, in.IdempotencyKey)
	if view.Reused {
		return &created{http.StatusOK, view.ETag(), view}, err
	}
	return &created{http.StatusCreated, view.ETag(), view}, err
}

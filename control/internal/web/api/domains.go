package api

import (
	"context"
	"net/http"
	"reflect"

	"pipit/control/internal/access"
	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/page"
)

func (a *API) domainRoutes() {
	accept(a, route{pattern: "POST /v1/domains", id: "createDomain", role: access.Admin, summary: "Register a domain", status: http.StatusCreated}, a.Domains.Create)
	handle(a, route{pattern: "GET /v1/domains", id: "listDomains", role: access.Viewer, summary: "List the domains that the workspace can use"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (page.Of[domains.View], error) {
			all, err := a.Domains.List(ctx, actor)
			return page.Whole(all), err
		})
	handle(a, route{pattern: "GET /v1/domains/{name}", id: "getDomain", role: access.Viewer, summary: "Read a domain"},
		func(ctx context.Context, actor access.Actor, in *Named) (domains.View, error) {
			return a.Domains.Get(ctx, actor, in.Name)
		})
	handle(a, route{pattern: "PATCH /v1/domains/{name}", id: "editDomain", role: access.Admin, summary: "Edit a domain's settings", body: reflect.TypeFor[domains.Settings]()},
		func(ctx context.Context, actor access.Actor, in *namedWithBody) (domains.View, error) {
			return a.Domains.Update(ctx, actor, in.Name, func(s *domains.Settings) error { return s.Patch(in.RawBody) })
		})
	perform(a, route{pattern: "DELETE /v1/domains/{name}", id: "deleteDomain", role: access.Admin, summary: "Remove a domain that has no links"},
		func(ctx context.Context, actor access.Actor, in *Named) error {
			return a.Domains.Delete(ctx, actor, in.Name)
		})
	handle(a, route{pattern: "GET /v1/domains/{name}/cutover", id: "listCutOver", role: access.Admin, summary: "List the unknown codes that were sent on to the old service"},
		func(ctx context.Context, actor access.Actor, in *namedPage) (page.Of[domains.Sent], error) {
			return a.Domains.ListSent(ctx, actor, in.Name, in.Request)
		})
}

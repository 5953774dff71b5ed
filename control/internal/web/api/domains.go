package api

import (
	"context"
	"reflect"

	"pipit/control/internal/access"
	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/page"
)

// WithDNS asks for a look-up.
type WithDNS struct {
	DNS bool `query:"dns" doc:"Add the DNS records to set, and what DNS says now."`
}

type namedWithDNS struct {
	Named
	WithDNS
}

func (a *API) domainRoutes() {
	accept(a, admin("POST /v1/domains", "createDomain", "Register a domain").created(), a.Domains.Create)
	handle(a, viewer("GET /v1/domains", "listDomains", "List the domains that the workspace can use"),
		func(ctx context.Context, actor access.Actor, in *WithDNS) (page.Of[domains.View], error) {
			all, err := a.Domains.List(ctx, actor)
			if err == nil && in.DNS {
				a.Domains.LookUp(ctx, actor, all)
			}
			return page.Whole(all), err
		})
	handle(a, viewer("GET /v1/domains/{name}", "getDomain", "Read a domain"),
		func(ctx context.Context, actor access.Actor, in *namedWithDNS) (domains.View, error) {
			if in.DNS {
				return a.Domains.Inspect(ctx, actor, in.Name)
			}
			return a.Domains.Get(ctx, actor, in.Name)
		})
	handle(a, admin("POST /v1/domains/{name}/retry", "retryCertificate",
		"Order a domain's certificate again, as soon as the authority's limits allow"),
		at[Named](a.Domains.RetryCertificate))
	handle(a, admin("PATCH /v1/domains/{name}", "editDomain",
		"Edit a domain's settings").takes(reflect.TypeFor[domains.Settings]()),
		func(ctx context.Context, actor access.Actor, in *namedWithBody) (domains.View, error) {
			return a.Domains.Update(ctx, actor, in.Name, patchDomain(in.RawBody))
		})
	remove[Named](a, admin("DELETE /v1/domains/{name}", "deleteDomain", "Remove a domain that has no links"),
		a.Offboarding.RemoveDomain)
	handle(a, viewer("GET /v1/domains/{name}/codes", "getNextCodes",
		"Say how long a domain's next generated codes will be"), at[Named](a.Links.NextCodes))
	handle(a, admin("GET /v1/domains/{name}/unknown", "listUnknownCodes", "List the 100 most requested unknown codes"),
		func(ctx context.Context, actor access.Actor, in *Named) (page.Of[domains.UnknownCode], error) {
			codes, err := a.Domains.ListUnknown(ctx, actor, in.Name)
			return page.Whole(codes), err
		})
	handle(a, admin("GET /v1/domains/{name}/cutover", "listCutOver",
		"List the unknown codes that were sent on to the old service"),
		func(ctx context.Context, actor access.Actor, in *namedPage) (page.Of[domains.Sent], error) {
			return a.Domains.ListSent(ctx, actor, in.Name, in.Request)
		})
}

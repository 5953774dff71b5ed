package api

import (
	"context"
	"net/http"

	"pipit/control/internal/access"
	"pipit/control/internal/feed"
	"pipit/control/internal/operations"
	"pipit/control/internal/plumbing/page"
)

func (a *API) operatorRoutes() {
	handle(a, route{pattern: "GET /v1/edges", id: "listEdges", role: access.Operator, summary: "List the edges with their lag"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (page.Of[feed.Edge], error) {
			edges, err := a.Operations.Edges(ctx, actor)
			return page.Whole(edges), err
		})
	accept(a, route{pattern: "POST /v1/invalidations", id: "invalidate", role: access.Editor, status: http.StatusAccepted,
		summary: "Make Redis and all edges read links again; a domain needs its admin, and everything the operator"},
		func(ctx context.Context, actor access.Actor, what operations.Invalidation) (operations.Invalidation, error) {
			return what, a.Operations.Invalidate(ctx, actor, what)
		})
	list(a, route{pattern: "GET /v1/bans", id: "listBans", role: access.Operator, summary: "List the addresses that are banned for scanning"}, a.Operations.ListBans)
	perform(a, route{pattern: "DELETE /v1/bans/{address}", id: "liftBan", role: access.Operator, summary: "Lift a ban"},
		func(ctx context.Context, actor access.Actor, in *struct {
			Address string `path:"address" doc:"For IPv6, any address in the banned /64."`
		}) error {
			return a.Operations.LiftBan(ctx, actor, in.Address)
		})
}

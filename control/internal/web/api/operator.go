package api

import (
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/operations"
)

func (a *API) operatorRoutes() {
	listWhole(a, operator("GET /v1/edges", "listEdges", "List the edges with their lag"), a.Operations.Edges)
	accept(a, editor("POST /v1/invalidations", "invalidate",
		"Make Redis and all edges read links again; a domain needs its admin, and everything the operator").accepted(),
		func(ctx context.Context, actor access.Actor, what operations.Invalidation) (operations.Invalidation, error) {
			return what, a.Operations.Invalidate(ctx, actor, what)
		})
	list(a, operator("GET /v1/bans", "listBans", "List the addresses that are banned for scanning"),
		a.Operations.ListBans)
	perform(a, operator("DELETE /v1/bans/{address}", "liftBan", "Lift a ban"),
		func(ctx context.Context, actor access.Actor, in *struct {
			Address string `path:"address" doc:"For IPv6, any address in the banned /64."`
		}) error {
			return a.Operations.LiftBan(ctx, actor, in.Address)
		})
}

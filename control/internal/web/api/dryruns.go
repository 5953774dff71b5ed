package api

import (
	"context"
	"reflect"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/transfer"
)

func (a *API) dryRunRoutes() {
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
}

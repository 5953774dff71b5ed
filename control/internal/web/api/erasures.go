package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/access"
	"pipit/control/internal/erasure"
	"pipit/control/internal/plumbing/jsonbody"
)

func (a *API) erasureRoutes() {
	start := register(a, admin("POST /v1/erasures", "startErasure",
		"Erase people's links, and all that names them").accepted().takes(reflect.TypeFor[erasure.Request]()), a.erase)
	start.Responses["200"] = &huma.Response{Description: "A dry run", Content: start.Responses["202"].Content}
	list(a, admin("GET /v1/erasures", "listErasures", "List erasures, newest first"), a.Erasure.List)
	handle(a, admin("GET /v1/erasures/{id}", "getErasure", "Read its progress, or its receipt"),
		at[Numbered](a.Erasure.Get))
}

func (a *API) erase(ctx context.Context, actor access.Actor, in *struct {
	DryRun  bool `query:"dry_run" doc:"Count what would be erased, and change nothing."`
	RawBody []byte
}) (*statusAnswer[erasure.Erasure], error) {
	request, err := jsonbody.Decode[erasure.Request](in.RawBody)
	if err != nil {
		return nil, err
	}
	status, act := http.StatusAccepted, a.Erasure.Start
	if in.DryRun {
		status, act = http.StatusOK, a.Erasure.DryRun
	}
	started, err := act(ctx, actor, request)
	return &statusAnswer[erasure.Erasure]{status, started}, err
}

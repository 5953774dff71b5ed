package api

import (
	"context"
	"net/http"
	"reflect"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/page"
)

type jobPath struct {
	Named
	ID int64 `path:"id"`
}

func (a *API) campaignRoutes() {
	accept(a, route{pattern: "POST /v1/campaigns", id: "createCampaign", role: access.Editor, summary: "Make a campaign", status: http.StatusCreated}, a.Campaigns.Create)
	list(a, route{pattern: "GET /v1/campaigns", id: "listCampaigns", role: access.Viewer, summary: "List campaigns"}, a.Campaigns.List)
	handle(a, route{pattern: "GET /v1/campaigns/{name}", id: "getCampaign", role: access.Viewer, summary: "Read a campaign"},
		func(ctx context.Context, actor access.Actor, in *Named) (campaigns.Campaign, error) {
			return a.Campaigns.Get(ctx, actor, in.Name)
		})
	handle(a, route{pattern: "PATCH /v1/campaigns/{name}", id: "editCampaign", role: access.Editor, summary: "Set a campaign's end", body: reflect.TypeFor[campaigns.Schedule]()},
		func(ctx context.Context, actor access.Actor, in *namedWithBody) (campaigns.Campaign, error) {
			return a.Campaigns.Update(ctx, actor, in.Name, patchWith[campaigns.Schedule](in.RawBody))
		})
	perform(a, route{pattern: "DELETE /v1/campaigns/{name}", id: "deleteCampaign", role: access.Editor, summary: "Remove a campaign that has no links"},
		func(ctx context.Context, actor access.Actor, in *Named) error {
			return a.Campaigns.Delete(ctx, actor, in.Name)
		})

	handle(a, route{pattern: "POST /v1/campaigns/{name}/jobs", id: "startCampaignJob", role: access.Editor, summary: "Retarget, extend, disable, enable or delete all of a campaign's links",
		status: http.StatusAccepted, body: reflect.TypeFor[campaigns.Order]()},
		func(ctx context.Context, actor access.Actor, in *namedWithBody) (campaigns.Job, error) {
			order, err := jsonbody.Decode[campaigns.Order](in.RawBody)
			if err != nil {
				return campaigns.Job{}, err
			}
			return a.Campaigns.Start(ctx, actor, in.Name, order)
		})
	handle(a, route{pattern: "GET /v1/campaigns/{name}/jobs", id: "listCampaignJobs", role: access.Viewer, summary: "List a campaign's jobs"},
		func(ctx context.Context, actor access.Actor, in *namedPage) (page.Of[campaigns.Job], error) {
			return a.Campaigns.Jobs(ctx, actor, in.Name, in.Request)
		})
	handle(a, route{pattern: "GET /v1/campaigns/{name}/jobs/{id}", id: "getCampaignJob", role: access.Viewer, summary: "Read a job's progress"},
		func(ctx context.Context, actor access.Actor, in *jobPath) (campaigns.Job, error) {
			return a.Campaigns.Job(ctx, actor, in.Name, in.ID)
		})
	handle(a, route{pattern: "DELETE /v1/campaigns/{name}/jobs/{id}", id: "cancelCampaignJob", role: access.Editor, summary: "Stop a job where it is"},
		func(ctx context.Context, actor access.Actor, in *jobPath) (campaigns.Job, error) {
			return a.Campaigns.Cancel(ctx, actor, in.Name, in.ID)
		})
}

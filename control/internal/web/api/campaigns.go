package api

import (
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/plumbing/page"
)

type jobPath struct {
	Named
	ID int64 `path:"id"`
}

func (a *API) campaignRoutes() {
	accept(a, editor("POST /v1/campaigns", "createCampaign", "Make a campaign").created(), a.Campaigns.Create)
	list(a, viewer("GET /v1/campaigns", "listCampaigns", "List campaigns"), a.Campaigns.List)
	handle(a, viewer("GET /v1/campaigns/{name}", "getCampaign", "Read a campaign"), at[Named](a.Campaigns.Get))
	patchAt[namedWithBody](a, editor("PATCH /v1/campaigns/{name}", "editCampaign",
		"Set a campaign's end, cost and tracking"), a.Campaigns.Update)
	remove[Named](a, editor("DELETE /v1/campaigns/{name}", "deleteCampaign", "Remove a campaign that has no links"),
		a.Campaigns.Delete)

	acceptAt[namedWithBody](a, editor("POST /v1/campaigns/{name}/jobs", "startCampaignJob",
		"Retarget, extend, disable, enable, delete or track all of a campaign's links").accepted(), a.Campaigns.Start)
	acceptAt[namedWithBody](a, editor("POST /v1/campaigns/{name}/preview", "previewCampaignJob",
		"See what a job would do, and change nothing"), a.Campaigns.Preview)
	handle(a, viewer("GET /v1/campaigns/{name}/jobs", "listCampaignJobs", "List a campaign's jobs"),
		func(ctx context.Context, actor access.Actor, in *namedPage) (page.Of[campaigns.Job], error) {
			return a.Campaigns.Jobs(ctx, actor, in.Name, in.Request)
		})
	handle(a, viewer("GET /v1/campaigns/{name}/jobs/{id}", "getCampaignJob", "Read a job's progress"),
		func(ctx context.Context, actor access.Actor, in *jobPath) (campaigns.Job, error) {
			return a.Campaigns.Job(ctx, actor, in.Name, in.ID)
		})
	handle(a, editor("DELETE /v1/campaigns/{name}/jobs/{id}", "cancelCampaignJob", "Stop a job where it is"),
		func(ctx context.Context, actor access.Actor, in *jobPath) (campaigns.Job, error) {
			return a.Campaigns.Cancel(ctx, actor, in.Name, in.ID)
		})
}

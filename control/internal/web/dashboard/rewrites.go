package dashboard

import (
	"context"
	"slices"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/plumbing/page"
)

const rewritesPath = "/links/rewrites"

func (d *Dashboard) rewriteRoutes() {
	d.page("GET "+rewritesPath, access.Viewer, d.rewritesPage)
	d.page("GET "+rewritesPath+"/check", access.Editor, orBack(func(v *visit) error {
		preview, err := d.Campaigns.PreviewRewrite(v.ctx, v.Actor, v.rewriteDraft(), "")
		return v.show(err, "rewrite", "Check the change", preview)
	}, d.rewritesPage))
	d.action(rewritesPath, access.Editor, func(v *visit) error {
		_, err := d.Campaigns.StartRewrite(v.ctx, v.Actor, v.rewriteDraft())
		return v.finish(err, rewritesPath, "The change has begun.")
	}, d.rewritesPage)

	onJob := func(path, notice string, act func(context.Context, access.Actor, int64) (campaigns.Job, error)) {
		d.action(rewritesPath+path, access.Editor, func(v *visit) error {
			_, err := act(v.ctx, v.Actor, v.id())
			return v.finish(err, v.jobsAddress(), notice)
		}, d.rewritesPage)
	}
	onJob("/cancel", "The change is stopped.", d.Campaigns.CancelRewrite)
	onJob("/resume", "The change goes on.", d.Campaigns.Resume)
	onJob("/undo", "The change is being undone.", d.Campaigns.Undo)
}

// jobsAddress is the page that showed a job's button: a campaign's, or that of all rewrites.
func (v *visit) jobsAddress() string {
	if name := v.Query("name"); name != "" {
		return campaignAddress(name)
	}
	return rewritesPath
}

func (v *visit) rewriteDraft() campaigns.RewriteDraft {
	return campaigns.RewriteDraft{
		From: v.text("from"), To: v.text("to"), Campaign: v.text("campaign"), Tag: v.text("tag"),
	}
}

// jobList is what parts/job.html shows.
type jobList struct{ Jobs []campaigns.Job }

// Busy reports that the list is worth reading again.
func (l jobList) Busy() bool {
	return slices.ContainsFunc(l.Jobs, func(job campaigns.Job) bool { return job.State == "running" })
}

type rewritesPage struct {
	names
	jobList
	Next *string
}

func (d *Dashboard) rewritesPage(v *visit) error {
	offered, err := d.names(v)
	if err != nil {
		return err
	}
	jobs, err := d.Campaigns.Rewrites(v.ctx, v.Actor, page.Request{Cursor: v.Query("cursor"), Limit: 20})
	return v.show(err, "rewrites", "Move destinations", rewritesPage{offered, jobList{jobs.Items}, jobs.NextCursor})
}

func (d *Dashboard) askUndo(v *visit) (*question, error) {
	job, err := d.Campaigns.Rewrite(v.ctx, v.Actor, v.id())
	return &question{
		Heading: "Undo this change?", Button: "Undo the change", Harmless: true, Back: v.jobsAddress(),
		Text:   "Its links get their old addresses back, but for those that have been edited since.",
		Things: []thing{{capital(job.Order.Action) + " " + job.Order.Subject(), counted(job.Changed, "link")}},
	}, err
}

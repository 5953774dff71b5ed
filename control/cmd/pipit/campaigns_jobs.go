package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/alecthomas/kong"

	"pipit/control/internal/campaigns"
	"pipit/control/internal/cli/client"
	"pipit/control/internal/cli/display"
	"pipit/control/internal/cli/progress"
	"pipit/control/internal/plumbing/page"
	"pipit/shared/pace"
)

const (
	pollEvery = 100 * time.Millisecond
	// outageTimeout outlasts a restart of control, which a job survives.
	outageTimeout = time.Minute
)

// campaignJob is what the commands that start a job share.
type campaignJob struct {
	campaignName
	waiting
}

type waiting struct {
	NoWait bool `help:"Return once the job has started. It runs on the server either way."`
}

type retargetCampaign struct {
	campaignJob
	URL       string `arg:"" help:"The new destination. {id} stands for each link's external ID, and {code} for its code."`
	KeepQuery bool   `help:"Carry over each link's own query parameters, such as its recipient's ID."`
	DryRun    bool   `help:"Show counts and samples, and change nothing."`
}

func (c *retargetCampaign) Run(ctx context.Context, s *session) error {
	order := campaigns.Order{Action: "retarget", URL: c.URL, KeepQuery: c.KeepQuery}
	if c.DryRun {
		return show(ctx, s, c.at("preview").post(), &order, describePreview)
	}
	return c.run(ctx, s, order)
}

func describePreview(p campaigns.Preview) [][]string {
	rows := fields("Dry run", fmt.Sprintf("%s of %s checked, %s would change",
		display.Count(p.Checked), counted(p.Total, "link"), display.Count(p.Changed)))
	for _, sample := range p.Samples {
		rows = append(rows, []string{sample.Code, sample.From + " → " + sample.To})
	}
	return append(rows, describeNotes(p.Notes)...)
}

func describeNotes(notes []campaigns.Note) (rows [][]string) {
	for _, n := range notes {
		note := fmt.Sprintf("%s, such as %s. %s", counted(n.Links, "link"), n.Example, n.Text)
		rows = append(rows, []string{"Note", note})
	}
	return rows
}

type extendCampaign struct {
	campaignJob
	End moment `arg:"" help:"The new end: a date, a time, or a span from now such as 30d."`
}

func (c *extendCampaign) Run(ctx context.Context, s *session) error {
	return c.run(ctx, s, campaigns.Order{Action: "extend", EndsAt: c.End.orNil()})
}

// switchCampaign is each command whose job takes nothing but its action, after which the command is named.
type switchCampaign struct{ campaignJob }

func (c *switchCampaign) Run(ctx context.Context, s *session, parsed *kong.Context) error {
	return c.run(ctx, s, campaigns.Order{Action: parsed.Selected().Name})
}

type enableCampaign struct {
	campaignJob
	All bool `help:"Also enable the links that were disabled one by one, or whose cause is unknown."`
}

func (c *enableCampaign) Run(ctx context.Context, s *session) error {
	return c.run(ctx, s, campaigns.Order{Action: "enable", All: c.All})
}

type deleteCampaign struct {
	campaignJob
	Yes bool `short:"y" help:"On a terminal, do not ask first."`
}

func (c *deleteCampaign) confirm(ctx context.Context, s *session) error {
	if c.Yes || !onTerminal() {
		return nil
	}
	campaign, err := call[campaigns.Campaign](ctx, s, c.at(), noBody)
	if err != nil || campaign.Links == nil || *campaign.Links == 0 {
		return err
	}
	yes, err := agrees(ctx, "Delete its "+display.Count(*campaign.Links)+" links for good?")
	if err == nil && !yes {
		err = errors.New("nothing was deleted")
	}
	return err
}

func (c *deleteCampaign) Run(ctx context.Context, s *session) error {
	if err := c.confirm(ctx, s); err != nil {
		return err
	}
	err := c.run(ctx, s, campaigns.Order{Action: "delete"})
	if err == nil && !c.NoWait {
		_, err = call[struct{}](ctx, s, c.at().delete(), noBody)
	}
	return err
}

func (c *campaignJob) run(ctx context.Context, s *session, order campaigns.Order) error {
	return runJob(ctx, s, c.at("jobs").post(), &order, c.waiting)
}

// runJob starts a job, and shows it once it has ended.
func runJob[In any](ctx context.Context, s *session, r request, body *In, w waiting) error {
	job, err := call[campaigns.Job](ctx, s, r, body)
	if err == nil && !w.NoWait {
		job, err = await(ctx, s, job)
	}
	if err == nil {
		err = present(s, job, describeJob)
	}
	if err == nil && !w.NoWait && job.State != "done" {
		err = fmt.Errorf("job %d did not finish", job.ID)
	}
	if err == nil && slices.ContainsFunc(job.Notes, campaigns.Note.Missed) {
		err = errors.New("some links keep their old destination")
	}
	return err
}

func await(ctx context.Context, s *session, job campaigns.Job) (campaigns.Job, error) {
	r, stop := at("campaigns", job.Campaign, "jobs", fmt.Sprint(job.ID)), "; `pipit campaigns cancel` stops it"
	if job.Order.Relocates() {
		r, stop = at("rewrites", fmt.Sprint(job.ID)), fmt.Sprintf("; `pipit rewrites cancel %d` stops it", job.ID)
	} else if job.Campaign == "" {
		r, stop = at("tag-jobs", fmt.Sprint(job.ID)), ""
	}
	meter := progress.New(os.Stderr)
	defer meter.Clear()
	for answered := time.Now(); job.State == "running"; {
		meter.Report(display.Text(job.Order.Action), min(job.Done, job.Total), job.Total)
		if !pace.Wait(ctx, pollEvery) {
			return job, fmt.Errorf("job %d goes on%s", job.ID, stop)
		}
		latest, err := call[campaigns.Job](ctx, s, r, noBody)
		if err == nil {
			job, answered = latest, time.Now()
		} else if client.IsFinal(err) || time.Since(answered) > outageTimeout {
			return job, fmt.Errorf("job %d may still run: %w", job.ID, err)
		}
	}
	return job, nil
}

func describeJob(j campaigns.Job) [][]string {
	subject := cmp.Or(j.Campaign, j.Order.Subject())
	rows := fields("Job", fmt.Sprintf("%d: %s %s", j.ID, j.Order.Action, subject), "State", j.State, "Error", j.Error,
		"Links", fmt.Sprintf("%s of %s done, %s changed",
			display.Count(j.Done), display.Count(j.Total), display.Count(j.Changed)))
	if j.CanUndo() {
		rows = append(rows, []string{"To undo", fmt.Sprint("pipit rewrites undo ", j.ID)})
	}
	return append(rows, describeNotes(j.Notes)...)
}

type listJobs struct {
	campaignName
	paging
}

func (c *listJobs) Run(ctx context.Context, s *session) error {
	const header = "ID,ACTION,STATE,DONE,TOTAL,STARTED,BY,ERROR"
	return list(ctx, s, c.at("jobs"), c.paging, header, func(j campaigns.Job) []string {
		return []string{fmt.Sprint(j.ID), j.Order.Action, j.State, display.Count(j.Done), display.Count(j.Total),
			display.Time(&j.CreatedAt), j.Author, j.Error}
	})
}

type cancelJob struct{ campaignName }

// Run looks at the newest job alone, since a campaign runs one at a time.
func (c *cancelJob) Run(ctx context.Context, s *session) error {
	jobs, err := call[page.Of[campaigns.Job]](ctx, s, c.at("jobs").with("limit", "1"), noBody)
	if err != nil {
		return err
	}
	if len(jobs.Items) == 0 || jobs.Items[0].State != "running" {
		return errors.New("the campaign has no running job")
	}
	return show(ctx, s, c.at("jobs", fmt.Sprint(jobs.Items[0].ID)).delete(), noBody, describeJob)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"pipit/control/internal/campaigns"
	"pipit/control/internal/cli/display"
	"pipit/control/internal/cli/progress"
	"pipit/control/internal/plumbing/page"
)

type rewriteLinks struct {
	From     string  `required:"" placeholder:"URL" help:"How the addresses begin now: a site, and as much of a path as you like."`
	To       string  `required:"" placeholder:"URL" help:"How they are to begin."`
	Campaign *string `xor:"scope" help:"Only this campaign's links."`
	Tag      *string `xor:"scope" help:"Only the links with this tag."`
	DryRun   bool    `help:"Show counts and samples, and change nothing."`
	Yes      bool    `short:"y" help:"On a terminal, do not ask first."`
	waiting
}

// draft refuses an empty scope, by which an unset shell variable would mean every link.
func (c *rewriteLinks) draft() (d campaigns.RewriteDraft, err error) {
	d.From, d.To = c.From, c.To
	if c.Campaign != nil {
		d.Campaign = *c.Campaign
	}
	if c.Tag != nil {
		d.Tag = *c.Tag
	}
	if (c.Campaign != nil || c.Tag != nil) && d.Campaign+d.Tag == "" {
		err = errors.New("--campaign or --tag: is empty")
	}
	return d, err
}

func (c *rewriteLinks) Run(ctx context.Context, s *session) error {
	draft, err := c.draft()
	if err != nil {
		return err
	}
	if c.DryRun || !c.Yes && onTerminal() {
		preview, err := previewWhole(ctx, s, &draft)
		if err != nil {
			return err
		}
		if c.DryRun {
			return present(s, preview, describePreview)
		}
		if err := display.Table(os.Stderr, describePreview(preview)); err != nil {
			return err
		}
		if yes, _ := agrees(ctx, "Change "+counted(preview.Changed, "link")+"?"); !yes {
			return errors.New("nothing was changed")
		}
	}
	return runJob(ctx, s, at("rewrites").post(), &draft, c.waiting)
}

// previewWhole adds up the previews of all links.
func previewWhole(ctx context.Context, s *session, draft *campaigns.RewriteDraft) (campaigns.Preview, error) {
	meter := progress.New(os.Stderr)
	defer meter.Clear()
	r := at("rewrites", "preview").post()
	whole, err := call[campaigns.Preview](ctx, s, r, draft)
	for err == nil && whole.NextCursor != "" {
		meter.Report("dry run", min(whole.Checked, whole.Total), whole.Total)
		var next campaigns.Preview
		next, err = call[campaigns.Preview](ctx, s, r.with("cursor", whole.NextCursor), draft)
		whole.Join(next)
	}
	return whole, err
}

type rewritesCommand struct {
	remote
	List   listRewrites  `cmd:"" default:"withargs" help:"List rewrites, retargets and their undoing, newest first (the default)." example:"rewrites"`
	Cancel cancelRewrite `cmd:"" help:"Stop one where it is." example:"rewrites cancel 12"`
	Resume resumeRewrite `cmd:"" help:"Go on from where one was cancelled, or failed." example:"rewrites resume 12"`
	Undo   undoRewrite   `cmd:"" help:"Take a rewrite or a retarget back. Later edits stay." example:"rewrites undo 12"`
}

type listRewrites struct{ paging }

func (c *listRewrites) Run(ctx context.Context, s *session) error {
	const header = "ID,ACTION,WHAT,WITHIN,STATE,CHANGED,STARTED,BY"
	return list(ctx, s, at("rewrites"), c.paging, header, func(j campaigns.Job) []string {
		return []string{fmt.Sprint(j.ID), j.Order.Action, display.Cut(j.Order.Subject(), 70), j.Campaign + j.Order.Tag,
			j.State, display.Count(j.Changed), display.Time(&j.CreatedAt), j.Author}
	})
}

type rewriteID struct {
	ID int64 `arg:"" help:"The job's number, as 'pipit rewrites' lists it."`
}

type (
	cancelRewrite struct{ rewriteID }
	resumeRewrite struct {
		rewriteID
		waiting
	}
	undoRewrite  resumeRewrite
	undoCampaign struct{ campaignJob }
)

func (c *cancelRewrite) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("rewrites", fmt.Sprint(c.ID)).delete(), noBody, describeJob)
}

func (c *resumeRewrite) Run(ctx context.Context, s *session) error {
	return c.act(ctx, s, c.ID, "resume")
}
func (c *undoRewrite) Run(ctx context.Context, s *session) error { return c.act(ctx, s, c.ID, "undo") }

func (c *undoCampaign) Run(ctx context.Context, s *session) error {
	jobs, err := call[page.Of[campaigns.Job]](ctx, s, c.at("jobs").with("limit", fmt.Sprint(largestPage)), noBody)
	if err != nil {
		return err
	}
	newest := slices.IndexFunc(jobs.Items, func(j campaigns.Job) bool {
		return j.Order.Action == "retarget" || j.Order.Action == "rewrite"
	})
	if newest < 0 {
		return errors.New("the campaign has no retarget or rewrite")
	}
	return c.act(ctx, s, jobs.Items[newest].ID, "undo")
}

func (w waiting) act(ctx context.Context, s *session, id int64, action string) error {
	return runJob(ctx, s, at("rewrites", fmt.Sprint(id), action).post(), noBody, w)
}

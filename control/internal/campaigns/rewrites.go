package campaigns

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
)

// RewriteDraft asks for the beginning of destinations, rules and fallbacks to be replaced.
type RewriteDraft struct {
	From     string `json:"from" example:"https://old.example/" doc:"A site, and as much of a path as you like."`
	To       string `json:"to" example:"https://new.example/"`
	Campaign string `json:"campaign,omitempty" doc:"Only this campaign's links."`
	Tag      string `json:"tag,omitempty" doc:"Or only those with this tag. With neither, the whole workspace."`
}

// checkRewrite returns the job that a draft asks for, yet to be started.
func (s *Service) checkRewrite(ctx context.Context, actor access.Actor, d RewriteDraft) (*running, error) {
	r, err := newRewriter(d.From, d.To)
	if err := cmp.Or(actor.Need(access.Editor), err, problem.CheckText("tag", d.Tag, 100)); err != nil {
		return nil, err
	}
	if d.Campaign != "" && d.Tag != "" {
		return nil, problem.Invalid("tag", "cannot be set together with a campaign")
	}
	if d.Campaign != "" {
		if _, err := s.find(ctx, actor, d.Campaign); problem.Is(err, problem.KindNotFound) {
			return nil, problem.Invalid("campaign", "is not one of this workspace's campaigns")
		} else if err != nil {
			return nil, err
		}
	}
	if d.Tag != "" && strings.TrimSpace(d.Tag) == "" { // which would mean every link
		return nil, problem.Invalid("tag", "is empty")
	}
	if err := s.Safety.Check(ctx, actor.Workspace, safety.Use{Field: "to", URL: r.to.URL}); err != nil {
		return nil, err
	}
	job := &running{Workspace: actor.Workspace, Campaign: d.Campaign, Author: actor.Name, Order: Order{
		Action: "rewrite", From: r.from.Location, To: r.to.Location, Tag: strings.TrimSpace(d.Tag),
	}}
	job.Total, err = s.Search.Total(ctx, actor, search.Filter{Campaign: job.Campaign, Tag: job.Order.Tag})
	return job, err
}

// PreviewRewrite changes nothing. It reads as many links as one request has time for, from a cursor on.
func (s *Service) PreviewRewrite(
	ctx context.Context, actor access.Actor, d RewriteDraft, cursor string,
) (Preview, error) {
	job, err := s.checkRewrite(ctx, actor, d)
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Total: job.Total, Notes: []Note{}, Samples: []Sample{}}
	job.Cursor = cursor
	for range previewLinks / stepLinks {
		p, err := s.nextOfRewrite(ctx, job)
		if err != nil || p.cursor == "" {
			return preview, err
		}
		preview.add(p.effects, p.size, len(p.keys))
		job.Cursor = p.cursor
	}
	preview.NextCursor = job.Cursor
	return preview, nil
}

// StartRewrite begins a rewrite.
func (s *Service) StartRewrite(ctx context.Context, actor access.Actor, d RewriteDraft) (job Job, err error) {
	wanted, err := s.checkRewrite(ctx, actor, d)
	if err != nil {
		return job, err
	}
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		job, err = insertJob(ctx, tx, actor, d.Campaign, wanted.Order, wanted.Total)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "rewrite.started", job.Order.From, job.Order.To)
	})
	return job, err
}

const (
	// relocates is Order.Relocates as a condition on jobs.
	relocates     = `request->>'action' IN ('rewrite', 'retarget', 'undo')`
	selectRewrite = selectJobs + `workspace_id = $1 AND id = $2 AND ` + relocates
)

var errNoRewrite = problem.NotFound("there is no such rewrite")

// Rewrite returns a rewrite, a retarget or an undo.
func (s *Service) Rewrite(ctx context.Context, actor access.Actor, id int64) (Job, error) {
	return postgres.Row[Job](ctx, s.DB, errNoRewrite, selectRewrite, actor.Workspace, id)
}

// Rewrites lists them, newest first.
func (s *Service) Rewrites(ctx context.Context, actor access.Actor, request page.Request) (page.Of[Job], error) {
	return page.Query(ctx, s.DB, request, math.MaxInt64, func(j Job) int64 { return j.ID },
		selectJobs+`workspace_id = $3 AND id < $1 AND `+relocates+` ORDER BY id DESC LIMIT $2`, actor.Workspace)
}

// CancelRewrite is Cancel for any of them.
func (s *Service) CancelRewrite(ctx context.Context, actor access.Actor, id int64) (Job, error) {
	job, err := s.Rewrite(ctx, actor, id)
	if err != nil {
		return job, err
	}
	return s.cancel(ctx, actor, id)
}

// onEnded acts on a job that is not running, while nobody else can.
func (s *Service) onEnded(
	ctx context.Context, actor access.Actor, id int64, action string, act func(pgx.Tx, Job) (Job, error),
) (job Job, err error) {
	if err := actor.Need(access.Editor); err != nil {
		return job, err
	}
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		job, err = postgres.Row[Job](ctx, tx, errNoRewrite, selectRewrite+` FOR NO KEY UPDATE`, actor.Workspace, id)
		if err == nil && job.State == "running" {
			err = problem.Conflict("", "the job is still running; wait for it, or cancel it")
		}
		if err == nil {
			job, err = act(tx, job)
		}
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, action, "job "+strconv.FormatInt(id, 10), "")
	})
	return job, err
}

// CanUndo reports a rewrite or a retarget that has ended, and whose changes stand.
func (j Job) CanUndo() bool {
	return j.Order.Relocates() && j.Order.Action != "undo" && j.State != "running" && j.Changed > 0 && j.UndoneBy == nil
}

// CanResume reports one, or an undo, that stopped before its end.
func (j Job) CanResume() bool {
	return j.Order.Relocates() && (j.State == "cancelled" || j.State == "failed") && j.UndoneBy == nil
}

// Undo begins a job that takes back what a rewrite or a retarget has changed.
func (s *Service) Undo(ctx context.Context, actor access.Actor, id int64) (Job, error) {
	return s.onEnded(ctx, actor, id, "rewrite.undone", func(tx pgx.Tx, job Job) (Job, error) {
		var noted int64
		const count = `SELECT coalesce(sum(cardinality(versions)), 0) FROM job_changes WHERE job_id = $1`
		switch err := tx.QueryRow(ctx, count, id).Scan(&noted); {
		case err != nil:
			return job, err
		case job.Order.Action == "undo":
			return job, problem.Conflict("", "an undo cannot be undone; start the change again")
		case noted < job.Changed:
			return job, problem.Conflict("", "an earlier version ran this job, and kept no record of its changes")
		}
		undo, err := insertJob(ctx, tx, actor, job.Campaign, Order{Action: "undo", Undoes: id}, job.Changed)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE campaign_jobs SET undone_by = $2 WHERE id = $1`, id, undo.ID)
		}
		return undo, err
	})
}

// checkResumable refuses a job whose campaign has gone, or whose target the policy no longer allows.
func (s *Service) checkResumable(ctx context.Context, actor access.Actor, id int64) error {
	job, err := s.Rewrite(ctx, actor, id)
	if err != nil || job.Campaign == "" || job.Order.Action == "undo" {
		return err
	}
	if _, err := s.Job(ctx, actor, job.Campaign, id); err != nil || job.Order.Action != "retarget" {
		return err
	}
	return s.checkOrder(ctx, actor, &job.Order)
}

// Resume lets a job that was cancelled, or has failed, go on from where it stopped.
func (s *Service) Resume(ctx context.Context, actor access.Actor, id int64) (Job, error) {
	if err := s.checkResumable(ctx, actor, id); err != nil {
		return Job{}, err
	}
	return s.onEnded(ctx, actor, id, "rewrite.resumed", func(tx pgx.Tx, job Job) (Job, error) {
		if !job.CanResume() {
			return job, problem.Conflict("", "the job is done, or has been undone")
		}
		return postgres.Row[Job](ctx, tx, errBusy, `
			UPDATE campaign_jobs j SET state = 'relocating', error = '', finished_at = NULL
			WHERE id = $1 AND NOT EXISTS (SELECT FROM campaign_jobs
				WHERE workspace_id = j.workspace_id AND campaign = j.campaign AND `+isRunning+`)
			RETURNING `+jobColumns, id)
	})
}

package campaigns

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// stepLinks is small enough that an edit of one of them waits for a moment only.
const stepLinks = 1000

var errSuperseded = errors.New("the job was cancelled, or its step was done or overtaken meanwhile")

// stillAtCursor picks the job $1, unless it has ended or gone on from the cursor $2.
const stillAtCursor = ` WHERE id = $1 AND place = $2 AND ` + isRunning

type running struct {
	ID        int64
	Workspace int32
	Campaign  string
	Order     Order
	Author    string
	Cursor    string
	Notes     []Note
	Total     int64
}

// Work takes the running jobs on in turns until none is left. Each step commits
// with the job's cursor, so a job goes on from there after a crash.
func (s *Service) Work(ctx context.Context) error {
	var publishing sync.WaitGroup
	defer publishing.Wait()
	for {
		jobs, err := postgres.Rows[running](ctx, s.DB, `
			SELECT id, workspace_id, campaign, request, author, place, notes, total
			FROM campaign_jobs WHERE `+isRunning)
		if err == nil {
			err = s.keepHolds(ctx, jobs)
		}
		if err != nil || len(jobs) == 0 {
			return err
		}
		for _, job := range jobs {
			err := s.step(ctx, &job, &publishing)
			// A conflict is an edge that is too old for the change, which would hold up every other job.
			if problem.Is(err, problem.KindInvalid) || problem.Is(err, problem.KindConflict) {
				err = s.end(ctx, &job, "failed", err.Error())
			}
			if err != nil && !errors.Is(err, errSuperseded) {
				return err
			}
		}
	}
}

func (job *running) actor() access.Actor {
	return access.Actor{Name: job.Author, Workspace: job.Workspace, Role: access.Editor}
}

// portion is the links of one step.
type portion struct {
	cursor  string // after them, or empty if there are none
	size    int
	keys    []linkkey.Key // of those that may change
	edit    func(*links.Link) error
	effects []effect // whole once edit has run
}

func (s *Service) next(ctx context.Context, job *running) (portion, error) {
	switch job.Order.Action {
	case "rewrite":
		return s.nextOfRewrite(ctx, job)
	case "rename_tag", "delete_tag":
		return s.nextOfTag(ctx, job)
	case "undo":
		return s.nextOfUndo(ctx, job)
	}
	return s.nextOfCampaign(ctx, job)
}

// walk returns the next links of a job's campaign or tag, and the cursor after them.
func (s *Service) walk(ctx context.Context, job *running) (some []*links.Link, cursor string, err error) {
	after, err := links.DecodePosition(job.Cursor, links.Position{})
	if err != nil {
		return nil, "", err
	}
	scope := search.Filter{Campaign: job.Campaign, Tag: job.Order.Tag}
	some, err = s.Search.Walk(ctx, job.actor(), scope, after, stepLinks)
	if err != nil || len(some) == 0 {
		return nil, "", err
	}
	return some, page.Encode(some[len(some)-1].Position()), nil
}

func (s *Service) nextOfCampaign(ctx context.Context, job *running) (p portion, err error) {
	after, err := page.Decode(job.Cursor, links.Position{})
	if err != nil {
		return p, err
	}
	positions, err := s.Search.WalkKeys(ctx, job.actor(), search.Filter{Campaign: job.Campaign}, after, stepLinks)
	if err != nil || len(positions) == 0 {
		return p, err
	}
	effects, index := make([]effect, len(positions)), map[linkkey.Key]int{}
	for i, at := range positions {
		p.keys = append(p.keys, linkkey.Key{Domain: at.Domain, Code: at.Code})
		index[p.keys[i]] = i
	}
	p.cursor, p.size, p.effects = page.Encode(positions[len(positions)-1]), len(positions), effects
	p.edit = func(l *links.Link) (err error) {
		if l.Campaign == job.Campaign { // else it has just left
			effects[index[l.Key]], err = job.Order.apply(l)
		}
		return err
	}
	return p, nil
}

func (s *Service) step(ctx context.Context, job *running, publishing *sync.WaitGroup) error {
	p, err := s.next(ctx, job)
	if err != nil {
		return err
	}
	if p.cursor == "" {
		return s.end(ctx, job, "done", "")
	}
	_, publish, err := s.Links.ApplyDeferred(ctx, links.Change{
		Actor: job.actor(), Keys: p.keys, Edit: p.edit,
		// The job's row stays locked until the commit, so a cancel comes wholly before this step or after it.
		Confirm: func(tx pgx.Tx, changed []*links.Link) error {
			updated, err := tx.Exec(ctx, `
				UPDATE campaign_jobs SET place = $3, done = done + $4, changed = changed + $5,
					notes = $6`+stillAtCursor,
				job.ID, job.Cursor, p.cursor, p.size, len(changed), withNotes(job.Notes, p.effects))
			switch {
			case err != nil:
				return err
			case updated.RowsAffected() == 0:
				return errSuperseded
			case len(changed) > 0 && job.Order.Relocates() && job.Order.Action != "undo":
				return noteChanges(ctx, tx, job.ID, changed)
			}
			return nil
		},
	})
	if err == nil {
		publishing.Wait()
		publishing.Go(publish)
	}
	return err
}

func (s *Service) end(ctx context.Context, job *running, state, cause string) error {
	_, err := s.DB.Exec(ctx, `UPDATE campaign_jobs SET state = $3, error = $4, finished_at = now()`+stillAtCursor,
		job.ID, job.Cursor, state, cause)
	return err
}

// effect is what an order did to a link.
type effect struct {
	Sample
	notes []string // their kinds
	cause string   // of a refusal
}

func (o *Order) apply(l *links.Link) (e effect, err error) {
	e.Code, e.From = l.Spelled(), l.URL
	before := l.Settings
	switch o.Action {
	case "disable":
		l.Paused = l.Paused || !l.Disabled
		l.Disabled = true
	case "enable":
		l.Disabled = l.Disabled && !l.Paused && !o.All
		if l.Disabled {
			e.notes = []string{leftDisabled}
		}
	case "track", "untrack":
		l.TrackConversions = o.Action == "track"
	case "delete":
		l.Tombstone(true)
		return e, nil
	case "extend":
		expiry := o.EndsAt.Add(links.CampaignGrace).UTC().Truncate(time.Microsecond)
		if l.ExpiresAt != nil && expiry.After(*l.ExpiresAt) {
			l.ExpiresAt = &expiry
		}
	case "retarget":
		e.notes, err = o.retarget(l)
	}
	e.To = l.URL
	if o.Action == "track" || e.To != e.From {
		if refusal := l.CheckTracking(); refusal != nil {
			l.Settings, e.notes = before, nil
			e.refuse(refusal)
		}
	}
	return e, err
}

package campaigns

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/destination"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// stepLinks is small enough that an edit of one of them waits for a moment only.
const stepLinks = 1000

var errSuperseded = errors.New("the job was cancelled, or another instance has done this step")

// stillAtCursor picks the job $1, unless it has ended or gone on from the cursor $2.
const stillAtCursor = ` WHERE id = $1 AND place = $2 AND state = 'running'`

type running struct {
	ID        int64
	Workspace int32
	Campaign  string
	Order     Order
	Author    string
	Cursor    string
}

// Work takes the running jobs on in turns until none is left. Each step commits
// with the job's cursor, so a job goes on from there after a crash.
func (s *Service) Work(ctx context.Context) error {
	var publishing sync.WaitGroup
	defer publishing.Wait()
	for {
		rows, _ := s.DB.Query(ctx, `SELECT id, workspace_id, campaign, request, author, place FROM campaign_jobs
			WHERE state = 'running'`)
		jobs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[running])
		if err != nil || len(jobs) == 0 {
			return err
		}
		for _, job := range jobs {
			err := s.step(ctx, &job, &publishing)
			if problem.Is(err, problem.KindInvalid) {
				err = s.end(ctx, &job, "failed", err.Error())
			}
			if err != nil && !errors.Is(err, errSuperseded) {
				return err
			}
		}
	}
}

func (s *Service) step(ctx context.Context, job *running, publishing *sync.WaitGroup) error {
	actor := access.Actor{Name: job.Author, Workspace: job.Workspace, Role: access.Editor}
	after, err := page.Decode(job.Cursor, links.Position{})
	if err != nil {
		return err
	}
	positions, err := s.Search.WalkKeys(ctx, actor, search.Filter{Campaign: job.Campaign}, after, stepLinks)
	if err != nil {
		return err
	}
	if len(positions) == 0 {
		return s.end(ctx, job, "done", "")
	}
	keys := make([]linkkey.Key, len(positions))
	for i, p := range positions {
		keys[i] = linkkey.Key{Domain: p.Domain, Code: p.Code}
	}
	_, publish, err := s.Links.ApplyDeferred(ctx, links.Change{
		Actor: actor, Keys: keys,
		Edit: func(l *links.Link) error {
			if l.Campaign != job.Campaign { // it has just left
				return nil
			}
			return job.Order.apply(l)
		},
		// The job's row stays locked until the commit, so a cancel comes wholly before this step or after it.
		Confirm: func(tx pgx.Tx, changed []*links.Link) error {
			updated, err := tx.Exec(ctx, `
				UPDATE campaign_jobs SET place = $3, done = done + $4, changed = changed + $5`+stillAtCursor,
				job.ID, job.Cursor, page.Encode(positions[len(positions)-1]), len(positions), len(changed))
			if err == nil && updated.RowsAffected() == 0 {
				return errSuperseded
			}
			return err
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

func (o *Order) apply(l *links.Link) error {
	switch o.Action {
	case "disable", "enable":
		l.Disabled = o.Action == "disable"
	case "delete":
		l.Tombstone(true)
	case "extend":
		expiry := o.EndsAt.Add(links.CampaignGrace).UTC().Truncate(time.Microsecond)
		if l.ExpiresAt != nil && expiry.After(*l.ExpiresAt) {
			l.ExpiresAt = &expiry
		}
	case "retarget":
		return o.retarget(l)
	}
	return nil
}

func (o *Order) retarget(l *links.Link) error {
	var query string
	if o.KeepQuery {
		head, _, _ := strings.Cut(l.URL, "#")
		_, query, _ = strings.Cut(head, "?")
	}
	l.URL = string((&behaviour.Options{ForwardQuery: true}).AppendLocation(nil, o.URL, "", []byte(query)))
	if len(l.URL) > destination.MaxBytes {
		return problem.Invalid("url", "with the query of %s it would pass the limit of 16 KiB", l.Spelled())
	}
	if l.ForwardPath {
		if u, err := destination.Parse(l.URL); err != nil || u.Host == "" {
			return cmp.Or(err, problem.Invalid("url", "has no host, which %s needs to forward paths", l.Spelled()))
		}
	}
	return nil
}

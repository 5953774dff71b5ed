package campaigns

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/pace"
)

// tagWait is how long a caller waits for the end of a tag's job, which most reach at once.
const tagWait = 10 * time.Second

func (o Order) retags() bool { return o.Action == "rename_tag" || o.Action == "delete_tag" }

// RenameTag gives a tag's links another in its place. If that one is in use, the two become one.
func (s *Service) RenameTag(ctx context.Context, actor access.Actor, tag, to string) (Job, error) {
	to = strings.TrimSpace(to)
	if err := problem.CheckName("name", to); err != nil {
		return Job{}, err
	}
	return s.retag(ctx, actor, Order{Action: "rename_tag", Tag: tag, To: to})
}

// DeleteTag takes a tag from all of its links.
func (s *Service) DeleteTag(ctx context.Context, actor access.Actor, tag string) (Job, error) {
	return s.retag(ctx, actor, Order{Action: "delete_tag", Tag: tag})
}

// retag works on one spelling: the given one if that is in use, and else the only other.
func (s *Service) retag(ctx context.Context, actor access.Actor, order Order) (job Job, err error) {
	spellings, err := s.Links.TagSpellings(ctx, actor, order.Tag)
	switch err := cmp.Or(actor.Need(access.Editor), err); {
	case err != nil:
		return job, err
	case len(spellings) == 0:
		return job, problem.NotFound("no link has this tag")
	case len(spellings) > 1 && spellings[0] != strings.TrimSpace(order.Tag):
		return job, problem.Invalid("tag", "could be %q or %q; type it as it is spelled", spellings[0], spellings[1])
	}
	order.Tag = spellings[0]
	total, err := s.Search.Total(ctx, actor, search.Filter{Tag: order.Tag})
	if err != nil {
		return job, err
	}
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		job, err = insertJob(ctx, tx, actor, "", order, total)
		if err != nil {
			return err
		}
		action := map[string]string{"rename_tag": "tag.renamed", "delete_tag": "tag.deleted"}[order.Action]
		return actor.Record(ctx, tx, action, order.Tag, order.To)
	})
	deadline := time.Now().Add(tagWait)
	for err == nil && job.State == "running" && time.Now().Before(deadline) {
		pace.Wait(ctx, 50*time.Millisecond)
		job, err = s.TagJob(ctx, actor, job.ID)
	}
	return job, err
}

// TagJob returns a job that renames or deletes a tag.
func (s *Service) TagJob(ctx context.Context, actor access.Actor, id int64) (Job, error) {
	return postgres.Row[Job](ctx, s.DB, problem.NotFound("there is no such job"), selectJobs+`
		workspace_id = $1 AND id = $2 AND request->>'action' IN ('rename_tag', 'delete_tag')`, actor.Workspace, id)
}

func (s *Service) nextOfTag(ctx context.Context, job *running) (portion, error) {
	some, cursor, err := s.walk(ctx, job)
	edit := func(l *links.Link) error {
		l.Tags = job.Order.retagged(l.Tags)
		return nil
	}
	return portion{cursor: cursor, size: len(some), keys: links.Keys(some), edit: edit}, err
}

func (o Order) retagged(tags []string) (result []string) {
	for _, tag := range tags {
		if tag == o.Tag {
			tag = o.To
		}
		if tag != "" && !slices.Contains(result, tag) {
			result = append(result, tag)
		}
	}
	return result
}

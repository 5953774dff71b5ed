package conversions

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/batch"
)

// MaxBatch is the most drafts that one call of RecordAll should have.
const MaxBatch = 1000

// Result is what became of a draft.
type Result struct {
	Conversion
	Repeated bool  `json:"repeated,omitempty" doc:"It had been recorded before, and was not counted again."`
	Err      error `json:"-"`
}

// item is a sound draft on its way to a result.
type item struct {
	Draft
	result              *Result
	digest, fingerprint digest
	at                  time.Time
	origin              *origin
	// Neither of these counts for a repeat, which is answered from what is stored.
	refusal error // it cannot be recorded
	missed  error // why it has no origin yet
}

func (it *item) wantsOrigin() bool { return it.origin == nil && it.refusal == nil && it.Type != Refund }

// job is one call of RecordAll.
type job struct {
	*Service
	actor  access.Actor
	now    time.Time
	window time.Duration
	items  []*item
	known  linkSet
	labels map[string]string // of campaigns, by name
}

// RecordAll records drafts in order and in one transaction, in which a bad one fails alone. After an error, all or
// none are recorded, and the call can be repeated. A dry run stores nothing.
func (s *Service) RecordAll(ctx context.Context, actor access.Actor, drafts []Draft, dryRun bool) ([]Result, error) {
	if err := actor.Need(access.Editor); err != nil {
		return nil, err
	}
	workspace, err := s.access.Workspace(ctx, actor)
	if err != nil {
		return nil, err
	}
	j := &job{
		Service: s, actor: actor, now: time.Now().UTC().Truncate(time.Millisecond),
		window: time.Duration(workspace.ConversionWindow()) * day, known: linkSet{}, labels: map[string]string{},
	}
	results := make([]Result, len(drafts))
	for i, draft := range drafts {
		j.add(draft, &results[i])
	}
	if err := j.attributeByClick(ctx); err != nil {
		return nil, err
	}
	if err := j.attributeByRecipient(ctx); err != nil {
		return nil, err
	}
	if err := j.loadCustomersLinks(ctx); err != nil {
		return nil, err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error { return j.commit(ctx, tx, dryRun) })
	if postgres.Code(err) == postgres.UniqueViolation { // Citus was still finishing the commit of a repeat
		err = problem.Unavailable(err, "the same conversion is being recorded; try again")
	}
	return results, err
}

func (j *job) add(draft Draft, result *Result) {
	result.Err = draft.check(j.now)
	if result.Err != nil {
		return
	}
	it := &item{Draft: draft, result: result, at: j.now}
	it.digest = j.digestOf(j.actor.Workspace, draft.ID)
	it.fingerprint = j.digestOf(j.actor.Workspace, draft.content()...)
	if draft.At != nil {
		it.at = *draft.At
	}
	j.items = append(j.items, it)
}

// request is a single conversion that waits for a transaction.
type request struct {
	actor access.Actor
	draft Draft
	done  chan Result
}

// Record records one conversion. Those that arrive together share a transaction, since a workspace has one at a time.
func (s *Service) Record(ctx context.Context, actor access.Actor, draft Draft) (Result, error) {
	r := &request{actor, draft, make(chan Result, 1)}
	for queue := s.waiting; ; queue = nil {
		select {
		case queue <- r:
		case result := <-r.done:
			return result, result.Err
		case <-ctx.Done():
			return Result{}, problem.Unavailable(ctx.Err(), "the conversion may not be recorded; send it again")
		}
	}
}

// groupTimeout frees a worker from a database that has stopped answering.
const groupTimeout = 15 * time.Second

// Run serves Record until ctx ends.
func (s *Service) Run(ctx context.Context) {
	batch.Drain(ctx, s.waiting, 4, 256, func(requests []*request) {
		byActor := map[access.Actor][]*request{}
		for _, r := range requests {
			byActor[r.actor] = append(byActor[r.actor], r)
		}
		for _, group := range byActor {
			s.recordGroup(ctx, group)
		}
	})
}

func (s *Service) recordGroup(ctx context.Context, group []*request) {
	ctx, cancel := context.WithTimeout(ctx, groupTimeout)
	defer cancel()
	drafts := make([]Draft, len(group))
	for i, r := range group {
		drafts[i] = r.draft
	}
	results, err := s.RecordAll(ctx, group[0].actor, drafts, false)
	for i, r := range group {
		if err != nil {
			r.done <- Result{Err: err}
		} else {
			r.done <- results[i]
		}
	}
}

package links

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
	"pipit/shared/wire"
)

const (
	// MaxRows is the most links in one transaction.
	MaxRows       = wire.MaxChanges
	maxChunkBytes = 2 << 20
)

// Row is one line of a bulk job. Err is set if the line could not be read.
type Row struct {
	Line  int
	Bytes int // its size, which bounds the rows in memory
	Draft Draft
	Err   error
}

// Result is the link of a row, or why it has none.
type Result struct {
	Line int
	View
	// Replayed is set if an earlier request with the same idempotency key made the link.
	Replayed bool
	Err      error
}

// BulkOptions hold for all rows of a job.
type BulkOptions struct {
	// IdempotencyKey, with a row's line, is that row's key.
	IdempotencyKey string
	// Renew gives a new link to a row whose key belongs to a deleted one. Without it, the row is refused.
	Renew  bool
	DryRun bool
	// DryRunID joins the jobs of one dry run. Without it, a row meets only what is stored.
	DryRunID string
}

// BulkStream is where a job's rows come from and its results go.
type BulkStream struct {
	// Next returns io.EOF after the last row.
	Next func() (Row, error)
	// Interrupt, if set, makes a waiting Next return.
	Interrupt func()
	// Emit gets the results in order, once their links are live and in Redis.
	Emit func([]Result) error
}

// errOutage ends a job whose last results have said why.
var errOutage = errors.New("links: a bulk job met an outage")

// Bulk makes a link of each row. A bad row fails alone; an outage fails the rows
// in hand and ends the job. Three stages overlap: rows are checked while the
// chunk before them commits and the one before that goes to Redis.
func (s *Service) Bulk(ctx context.Context, actor access.Actor, options BulkOptions, stream BulkStream) error {
	if err := actor.Need(access.Editor); err != nil {
		return err
	}
	drafts := s.drafter(actor)
	drafts.tried = options.DryRun
	if options.DryRun && options.DryRunID != "" {
		run, err := s.DryRun(ctx, actor, options.DryRunID)
		if err != nil {
			return stream.Emit([]Result{{Err: err}})
		}
		s, drafts = run.service, &drafter{run.service, actor, run.campaignEnds, map[string]bool{}, true}
	}
	type committed struct {
		chunk   []*creation
		publish func()
	}
	stages, ctx := errgroup.WithContext(ctx)
	checked, done := newInbox(ctx), make(chan committed)
	stages.Go(func() error {
		defer checked.close()
		if stream.Interrupt != nil {
			defer context.AfterFunc(ctx, stream.Interrupt)()
		}
		return drafts.readRows(ctx, options, stream.Next, checked)
	})
	stages.Go(func() error {
		defer close(done)
		for chunk := checked.take(); len(chunk) > 0; chunk = checked.take() {
			publish := s.commit(ctx, s.checkDestinations(ctx, actor, chunk), options.DryRun)
			select {
			case done <- committed{chunk, publish}:
			case <-ctx.Done():
			}
		}
		return nil
	})
	stages.Go(func() error {
		for c := range done {
			c.publish()
			if err := s.emit(ctx, c.chunk, stream.Emit); err != nil {
				return err
			}
		}
		return nil
	})
	if err := stages.Wait(); !errors.Is(err, errOutage) {
		return err
	}
	return nil
}

func (p *drafter) readRows(ctx context.Context, options BulkOptions, next func() (Row, error), into *inbox) error {
	for ctx.Err() == nil {
		row, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var (
			c   *creation
			key string
		)
		if options.IdempotencyKey != "" {
			key = options.IdempotencyKey + "\x00" + strconv.Itoa(row.Line)
		}
		err = row.Err
		if err == nil {
			c, err = p.start(ctx, &row.Draft, key, true)
		}
		if err != nil {
			c = &creation{outcome: outcome{err: err}}
		}
		c.line, c.renew = row.Line, options.Renew
		into.put(c, row.Bytes)
	}
	return ctx.Err()
}

// checkDestinations checks the chunk's destinations, and returns the creations that can go on.
func (s *Service) checkDestinations(ctx context.Context, actor access.Actor, chunk []*creation) (passed []*creation) {
	var uses []safety.Use
	for _, c := range chunk {
		uses = append(uses, c.uses...)
	}
	refusals, err := s.safety.CheckEach(ctx, actor.Workspace, uses)
	for _, c := range chunk {
		c.err = cmp.Or(c.err, err)
		if err == nil {
			c.err, refusals = cmp.Or(c.err, cmp.Or(refusals[:len(c.uses)]...)), refusals[len(c.uses):]
		}
		if c.err == nil {
			passed = append(passed, c)
		}
	}
	return passed
}

func (s *Service) emit(ctx context.Context, chunk []*creation, emit func([]Result) error) error {
	results := make([]Result, len(chunk))
	if err := s.describe(ctx, chunk, results); err != nil {
		results = []Result{{Line: chunk[0].line, Err: err}}
	}
	for i, r := range results {
		results[i].Replayed = r.Err == nil && !r.Reused && chunk[i].result != chunk[i].link
		if r.Err != nil && !failsAlone(r.Err) {
			return cmp.Or(emit(results[:i+1]), errOutage)
		}
	}
	return emit(results)
}

// failsAlone reports an error that is about its own row, and says nothing of the next.
func failsAlone(err error) bool {
	return problem.Is(err, problem.KindInvalid) || problem.Is(err, problem.KindConflict) ||
		problem.Is(err, problem.KindForbidden)
}

// inbox gathers rows into the next chunk. The taker gets whatever is there, so
// a slow sender has its results at once and a fast one fills whole chunks.
type inbox struct {
	mu      sync.Mutex
	changed *sync.Cond
	chunk   []*creation
	bytes   int
	closed  bool
}

func newInbox(ctx context.Context) *inbox {
	in := &inbox{}
	in.changed = sync.NewCond(&in.mu)
	context.AfterFunc(ctx, in.close)
	return in
}

func (in *inbox) put(c *creation, bytes int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for !in.closed && (len(in.chunk) == MaxRows || in.bytes >= maxChunkBytes) {
		in.changed.Wait()
	}
	if !in.closed {
		in.chunk, in.bytes = append(in.chunk, c), in.bytes+bytes
		in.changed.Broadcast()
	}
}

func (in *inbox) take() []*creation {
	in.mu.Lock()
	defer in.mu.Unlock()
	for !in.closed && len(in.chunk) == 0 {
		in.changed.Wait()
	}
	chunk := in.chunk
	in.chunk, in.bytes = nil, 0
	in.changed.Broadcast()
	return chunk
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.changed.Broadcast()
}

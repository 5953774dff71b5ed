package links

import (
	"context"
	"errors"
	"sync"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/codes"
	"pipit/control/internal/codes/words"
	"pipit/control/internal/domains"
	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
	"pipit/shared/batch"
	"pipit/shared/linkcache"
	"pipit/shared/linkkey"
	"pipit/shared/ratelimit"
)

// Config holds the flags of the clean-up jobs.
type Config struct {
	ArchiveAfter     time.Duration `default:"4320h" help:"Move a link's body to cold storage when it has had no click or edit for this long. 0 turns it off."`
	ExpiredRetention time.Duration `default:"8760h" help:"Reduce a link to a tombstone when it has been expired for this long. 0 turns it off."`
}

// Validate names the flag that is out of range.
func (c Config) Validate() error {
	if c.ArchiveAfter < 0 || c.ExpiredRetention < 0 {
		return errors.New("--archive-after and --expired-retention: cannot be negative")
	}
	return nil
}

// Parts are what the service works with.
type Parts struct {
	DB      *postgres.DB
	Domains *domains.Registry
	Codes   *codes.Generator
	Words   *words.List
	Safety  *safety.Service
	Cache   *linkcache.Cache
	Limiter *ratelimit.Limiter
	Clicks  *analytics.Store
	Fleet   *feed.Fleet
	// OnCommit is called after each write, whose event is then in the feed.
	OnCommit func()
}

// Service is safe for concurrent use. Create, Patch, Rollback and Admit need Run.
type Service struct {
	Parts
	creations chan *creation
	edits     chan *queuedEdit
	spends    chan *spend
	settled   *feed.Settled
	clashes   *clashes
	guesses   *password.Checker
}

const (
	// maxGroup caps the writes that share a transaction.
	maxGroup = 256
	// Two, so that one group is prepared while the other commits.
	createWorkers = 2
	editWorkers   = 4
	spendWorkers  = 4
	// writeTimeout ends a shared write, which no single caller may cancel.
	writeTimeout = 15 * time.Second
)

// New returns the service.
func New(parts Parts) *Service {
	return &Service{
		Parts:     parts,
		creations: make(chan *creation, 16*maxGroup),
		edits:     make(chan *queuedEdit, 16*maxGroup),
		spends:    make(chan *spend, 4096),
		settled:   &feed.Settled{},
		clashes:   &clashes{},
		guesses:   password.NewChecker(parts.Limiter),
	}
}

// Run commits creates, edits and spends until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() {
		batch.Drain(ctx, s.creations, createWorkers, maxGroup, func(group []*creation) { s.commitGroup(ctx, group) })
	})
	running.Go(func() {
		batch.Drain(ctx, s.edits, editWorkers, maxGroup, func(group []*queuedEdit) { s.editGroup(ctx, group) })
	})
	batch.Drain(ctx, s.spends, spendWorkers, maxGroup, func(group []*spend) { s.spendGroup(ctx, group) })
	running.Wait()
}

// reading returns the service for a long read, on the replica if that has every write so far.
func (s *Service) reading(ctx context.Context) *Service {
	reader := *s
	reader.DB = s.DB.Reader(ctx)
	return &reader
}

// Ref is how a caller names a link. No domain means the default one.
type Ref struct{ Domain, Code string }

var errNoLink = problem.NotFound("there is no such link")

// Find returns one of the workspace's links, even a deleted one.
func (s *Service) Find(ctx context.Context, actor access.Actor, ref Ref) (*Link, error) {
	d, err := s.Domains.Find(ctx, actor, ref.Domain)
	if err != nil {
		return nil, err
	}
	key := linkkey.Key{Domain: d.ID, Code: linkkey.Fold(ref.Code, d.CaseInsensitive)}
	if linkkey.CheckCode(key.Code) != nil {
		return nil, errNoLink
	}
	found, err := s.Load(ctx, []linkkey.Key{key})
	if err != nil {
		return nil, err
	}
	if l := found[key]; l != nil && l.Workspace == actor.Workspace {
		return l, nil
	}
	return nil, errNoLink
}

// Living returns one of the workspace's links that is not deleted.
func (s *Service) Living(ctx context.Context, actor access.Actor, ref Ref) (*Link, error) {
	l, err := s.Find(ctx, actor, ref)
	if err == nil && l.Deleted {
		return nil, problem.NotFound("the link was deleted")
	}
	return l, err
}

// Get describes a link.
func (s *Service) Get(ctx context.Context, actor access.Actor, ref Ref) (View, error) {
	l, err := s.Living(ctx, actor, ref)
	if err != nil {
		return View{}, err
	}
	return s.view(ctx, l)
}

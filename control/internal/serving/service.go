package serving

import (
	"context"

	"pipit/control/internal/analytics"
	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/postgres"
	"pipit/shared/batch"
	"pipit/shared/linkcache"
	"pipit/shared/ratelimit"
)

const spendWorkers = 4

// Service is safe for concurrent use. Admit needs Run.
type Service struct {
	db      *postgres.DB
	links   *links.Service
	cache   *linkcache.Cache
	clicks  *analytics.Service
	guesses *password.Checker
	spends  chan *spend
	visible feed.Visible
}

// New returns the service.
func New(
	db *postgres.DB, all *links.Service, cache *linkcache.Cache, clicks *analytics.Service, limiter *ratelimit.Limiter,
) *Service {
	return &Service{
		db: db, links: all, cache: cache, clicks: clicks,
		guesses: password.NewChecker(limiter), spends: make(chan *spend, 4096),
	}
}

// Run commits spends until ctx ends.
func (s *Service) Run(ctx context.Context) {
	batch.Drain(ctx, s.spends, spendWorkers, links.MaxGroup, func(group []*spend) { s.spendGroup(ctx, group) })
}

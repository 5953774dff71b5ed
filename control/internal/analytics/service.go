package analytics

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/control/internal/postgres"
	"pipit/shared/geo"
	"pipit/shared/linkkey"
)

// Config holds the flags of analytics.
type Config struct {
	ClickRetention time.Duration `default:"2160h" help:"How long single clicks are kept, for exports and filters. Totals, series and breakdowns are kept for ever."`
	ClickHouseURL  string        `name:"clickhouse-url" group:"ClickHouse" help:"Keep clicks in ClickHouse, as http://user:password@host:8123/pipit. Unless set, they are in Postgres."`
}

// Validate names the flag that is wrong.
func (c Config) Validate() error {
	if c.ClickRetention < 24*time.Hour {
		return fmt.Errorf("--click-retention: must be 24h or more, not %s", c.ClickRetention)
	}
	return nil
}

// Service is safe for concurrent use, and any number of them may share a database.
type Service struct {
	// OnArchived, if set before the first Ingest, is called after a commit with
	// the clicked links that are archived.
	OnArchived func(context.Context, []linkkey.Key)
	// Networks, if set before the first Ingest, tells hosting networks and relays from others.
	Networks *geo.Networks
	// Now is the clock, which tests replace.
	Now func() time.Time

	db      *postgres.DB
	store   Store
	geo     *geo.DB
	agents  *agents
	config  Config
	metrics metrics
	hooks   []AppliedHook
}

// New connects to nothing. places may be nil. Every instance needs the same secret, or one visitor counts as several.
func New(db *postgres.DB, store Store, places *geo.DB, secret string, c Config, reg prometheus.Registerer) *Service {
	return &Service{
		Now: time.Now, db: db, store: store, geo: places, agents: newAgents(secret),
		config: c, metrics: newMetrics(reg),
	}
}

// Briefly runs a question that the caller can do without. That ClickHouse gives no answer soon is no error.
func (s *Service) Briefly(ctx context.Context, ask func(context.Context) error) error {
	return s.store.Briefly(ctx, ask)
}

// Maintain drops the single clicks that are past the retention. It can be stopped at any point,
// and several instances may run it at once.
func (s *Service) Maintain(ctx context.Context) error {
	if err := s.config.Validate(); err != nil {
		return err // a retention left at zero would drop yesterday's clicks
	}
	return s.store.Maintain(ctx, s.Now().UnixMilli(), s.config.ClickRetention)
}

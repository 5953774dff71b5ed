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

// Store is safe for concurrent use, and any number of them may share a database.
type Store struct {
	// OnArchived, if set before the first Ingest, is called after a commit with
	// the clicked links that are archived.
	OnArchived func(context.Context, []linkkey.Key)

	db      *postgres.DB
	backend backend
	geo     *geo.DB
	agents  *agents
	config  Config
	metrics metrics
	hooks   []AppliedHook
	now     func() time.Time
}

// New returns a store. places may be nil. Every instance needs the same
// visitorSecret, or one visitor counts as several.
func New(db *postgres.DB, places *geo.DB, visitorSecret string, config Config, reg prometheus.Registerer) *Store {
	s := &Store{db: db, geo: places, agents: newAgents(visitorSecret), config: config, metrics: newMetrics(reg), now: time.Now}
	s.backend = inPostgres{s}
	return s
}

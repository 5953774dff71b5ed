package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/codes"
	"pipit/control/internal/codes/words"
	"pipit/control/internal/domains"
	"pipit/control/internal/events/kafka"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/links/archive"
	"pipit/control/internal/links/search"
	"pipit/control/internal/members"
	"pipit/control/internal/operations"
	"pipit/control/internal/postgres"
	"pipit/control/internal/reports"
	"pipit/control/internal/review"
	"pipit/control/internal/safety"
	"pipit/control/internal/serving"
	"pipit/control/internal/transfer/uploads"
	"pipit/shared/bans"
	"pipit/shared/geo"
	"pipit/shared/linkcache"
	"pipit/shared/ops"
	"pipit/shared/ratelimit"
	"pipit/shared/redisconn"
	"pipit/shared/wire"
)

// parts is one control instance, wired.
type parts struct {
	DB           *postgres.DB
	Access       *access.Service
	Members      *members.Service
	Domains      *domains.Registry
	Links        *links.Service
	Search       *search.Service
	Serving      *serving.Service
	Clicks       *analytics.Service
	Campaigns    *campaigns.Service
	Reports      *reports.Service
	Safety       *safety.Service
	Review       *review.Service
	Webhooks     *webhooks.Service
	Operations   *operations.Service
	Places       *geo.DB
	Limiter      *ratelimit.Limiter
	Fleet        *feed.Fleet
	Installation int64 // set once the database is migrated

	config    *Config
	registry  *prometheus.Registry
	redis     *redisconn.Conn
	segments  *codes.Segments
	hub       *feed.Hub
	snapshots *feed.Snapshots
	archive   *archive.Service
	uploads   uploads.Store
	outbox    *kafka.Outbox // nil without --kafka-brokers
}

// assemble wires the parts, and connects to nothing. Its errors name the flag.
func assemble(ctx context.Context, config *Config) (p *parts, err error) {
	p = &parts{Fleet: &feed.Fleet{}, config: config, registry: ops.NewRegistry()}
	if p.DB, err = openDatabase(ctx, config); err != nil {
		return nil, err
	}
	if p.redis, err = redisconn.New(config.RedisURL); err != nil {
		return nil, fmt.Errorf("--redis-url: %w", err)
	}
	p.redis.Installation = func() int64 { return p.Installation }
	p.redis.CommonInUse = p.Fleet.HasFirstRelease
	if config.GeoIPDB != "" {
		if p.Places, err = geo.Open(config.GeoIPDB); err != nil {
			return nil, fmt.Errorf("--geoip-db: %w", err)
		}
	}
	reserved, err := words.Load(config.ReservedWords)
	if err != nil {
		return nil, fmt.Errorf("--reserved-words: %w", err)
	}
	if p.Safety, err = safety.New(p.DB, config.Safety, p.registry); err != nil {
		return nil, err
	}
	if p.Domains, err = domains.New(p.DB, p.Safety, config.BaseURL); err != nil {
		return nil, err
	}
	p.Domains.Fleet = p.Fleet
	p.segments, config.Codes.Secret = codes.NewSegments(p.DB), config.CodeSecret
	p.snapshots = &feed.Snapshots{DB: p.DB, MinCapacity: config.FilterCapacity, Retention: config.FeedRetention}
	p.Clicks, err = p.newClicks()
	if err != nil {
		return nil, err
	}
	p.Access, p.Limiter = access.New(p.DB, config.AdminKey), ratelimit.New(p.redis)
	p.Members = newMembers(p, config)
	cache := linkcache.New(p.redis)
	p.Links = links.New(links.Parts{
		DB: p.DB, Domains: p.Domains, Codes: codes.NewGenerator(config.Codes, p.segments), Words: reserved,
		Safety: p.Safety, Cache: cache, Clicks: p.Clicks, Fleet: p.Fleet, OnCommit: func() { p.hub.Poke() },
	})
	p.Search, p.archive = search.New(p.DB, p.Domains, p.Links), archive.New(p.DB, p.Links, p.Clicks)
	p.Serving = serving.New(p.DB, p.Links, cache, p.Clicks, p.Limiter)
	p.Campaigns = &campaigns.Service{DB: p.DB, Links: p.Links, Search: p.Search, Safety: p.Safety}
	p.Reports = &reports.Service{Links: p.Links, Clicks: p.Clicks, Domains: p.Domains}
	p.Review = &review.Service{DB: p.DB, Links: p.Links, Search: p.Search, Safety: p.Safety, Domains: p.Domains}
	p.Operations = &operations.Service{
		DB: p.DB, Domains: p.Domains, Links: p.Links, Fleet: p.Fleet, Bans: bans.New(p.redis),
	}
	return p, p.wireEvents()
}

// followFeed starts the hub at the feed's head, and keeps this instance's own state in step with it.
func (p *parts) followFeed(ctx context.Context) (err error) {
	if p.hub, err = feed.NewHub(ctx, p.DB); err != nil {
		return err
	}
	p.Domains.OnCommit = p.hub.Poke
	p.hub.OnEvent = func(ctx context.Context, e *wire.Event) error {
		if changes, err := e.Changes(); err != nil || len(changes.Domains) == 0 {
			return err
		}
		return p.Domains.Reload(ctx)
	}
	p.hub.OnBreak = func(ctx context.Context) error {
		p.segments.Discard()
		return p.Domains.Reload(ctx)
	}
	p.exposeGauges()
	if p.Installation, err = feed.Installation(ctx, p.DB); err != nil {
		return err
	}
	return errors.Join(p.refreshFleet(ctx), p.Domains.Reload(ctx))
}

func (p *parts) refreshFleet(ctx context.Context) error { return p.Fleet.Refresh(ctx, p.DB) }

func (p *parts) exposeGauges() {
	gauge := func(name, help string, value func() int64) {
		promauto.With(p.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("pipit_feed_position", "How far this instance has read the change feed.", func() int64 { return p.hub.Cursor().Position })
	gauge("pipit_id_supply", "Code IDs that this instance has leased and not used.", p.segments.Supply)
	gauge("pipit_database_connections_busy", "Connections to Postgres that are in use.", func() int64 { return int64(p.DB.Stat().AcquiredConns()) })
	if p.config.Role == "all" { // an ingest instance never connects
		gauge("pipit_redis_up", "1 while Redis answers.", func() int64 { return map[bool]int64{true: 1}[p.redis.Up()] })
	}
}

package control

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/certificates"
	"pipit/control/internal/codes"
	"pipit/control/internal/codes/words"
	"pipit/control/internal/conversions"
	"pipit/control/internal/domains"
	"pipit/control/internal/erasure"
	"pipit/control/internal/events/kafka"
	"pipit/control/internal/feed"
	"pipit/control/internal/health"
	"pipit/control/internal/links"
	"pipit/control/internal/links/archive"
	"pipit/control/internal/links/search"
	"pipit/control/internal/members/factors"
	"pipit/control/internal/messages"
	"pipit/control/internal/offboarding"
	"pipit/control/internal/operations"
	"pipit/control/internal/plumbing/encryption"
	"pipit/control/internal/postgres"
	"pipit/control/internal/printing"
	"pipit/control/internal/receipts"
	"pipit/control/internal/recipients"
	"pipit/control/internal/reports"
	"pipit/control/internal/results"
	"pipit/control/internal/review"
	"pipit/control/internal/safety"
	"pipit/control/internal/serving"
	"pipit/control/internal/shares"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/uploads"
	"pipit/control/internal/web/usecases"
	"pipit/shared/bans"
	"pipit/shared/linkcache"
	"pipit/shared/ops"
	"pipit/shared/ratelimit"
	"pipit/shared/redisconn"
)

// parts is one control instance, wired.
type parts struct {
	usecases.All
	DB           *postgres.DB
	Serving      *serving.Service
	Limiter      *ratelimit.Limiter
	Fleet        *feed.Fleet
	Installation int64 // set once the database is migrated

	config      *Config
	registry    *prometheus.Registry
	redis       *redisconn.Conn
	keys        *encryption.Keys // nil without --encryption-key
	segments    *codes.Segments
	hub         *feed.Hub
	snapshots   *feed.Snapshots
	archive     *archive.Service
	clickStores []erasure.ClickStore
	uploads     *uploads.Store
	planUpload  uploads.Planner // set with the public routes
	outboxes    []*kafka.Outbox // none without --kafka-brokers

	certificates *certificates.Service // nil without --acme-email
	started      time.Time
}

// assemble wires the parts, each after those that it needs, and connects to nothing. Its errors name the flag.
func assemble(ctx context.Context, config *Config) (p *parts, err error) {
	p = &parts{Fleet: &feed.Fleet{}, config: config, registry: ops.NewRegistry()}
	p.DB, err = openDatabase(ctx, config)
	if err != nil {
		return nil, err
	}
	p.snapshots = &feed.Snapshots{DB: p.DB, MinCapacity: config.FilterCapacity, Retention: config.FeedRetention}
	p.redis, err = redisconn.New(config.RedisURL)
	if err != nil {
		return nil, fmt.Errorf("--redis-url: %w", err)
	}
	p.redis.Installation = func() int64 { return p.Installation }
	p.redis.CommonInUse = p.Fleet.HasFirstRelease

	p.Limiter = ratelimit.New(p.redis)
	p.Access = access.New(p.DB, config.AdminKey)
	p.uploads, p.Receipts = uploads.New(p.DB), receipts.Store{DB: p.DB}
	p.Members, err = p.newMembers()
	if err != nil {
		return nil, err
	}
	if config.EncryptionKey != "" {
		p.keys, err = encryption.New(config.EncryptionKey, config.PreviousEncryptionKey)
		if err != nil {
			return nil, fmt.Errorf("--encryption-key: %w", err)
		}
	}
	p.Factors = &factors.Service{DB: p.DB, Keys: p.keys}

	p.Places, err = config.Countries.Open(config.GeoIPDB, config.CountriesFile)
	if err != nil {
		return nil, err
	}
	reserved, err := words.Load(config.ReservedWords)
	if err != nil {
		return nil, fmt.Errorf("--reserved-words: %w", err)
	}
	p.Safety, err = safety.New(p.DB, config.Safety, p.registry)
	if err != nil {
		return nil, err
	}
	p.Domains, err = domains.New(p.DB, p.Safety, p.Fleet, p.pokeHub, config.BaseURL)
	if err != nil {
		return nil, err
	}
	p.Access.DomainName = p.Domains.NameOf
	if err := p.wireHosting(); err != nil {
		return nil, err
	}
	p.Clicks, err = p.newClicks()
	if err != nil {
		return nil, err
	}
	p.wireLinks(reserved)
	err = p.wireEvents()
	p.wireErasure()
	p.wireSending()
	p.Offboarding = &offboarding.Service{
		Access: p.Access, Links: p.Links, Search: p.Search, Campaigns: p.Campaigns,
		Domains: p.Domains, Webhooks: p.Webhooks,
	}
	return p, err
}

// wireLinks adds links, and the capabilities that build on them.
func (p *parts) wireLinks(reserved *words.List) {
	p.segments = codes.NewSegments(p.DB)
	p.config.Codes.Secret = p.config.CodeSecret
	cache := linkcache.New(p.redis)
	p.Links = links.New(links.Parts{
		DB: p.DB, Domains: p.Domains, Codes: codes.NewGenerator(p.config.Codes, p.segments), Words: reserved,
		Safety: p.Safety, Cache: cache, Clicks: p.Clicks, Fleet: p.Fleet, OnCommit: p.pokeHub,
	})
	p.Search = search.New(p.DB, p.Domains, p.Links)
	p.archive = archive.New(p.DB, p.Links, p.Clicks)
	p.Serving = serving.New(p.DB, p.Links, cache, p.Clicks, p.Limiter)
	p.Campaigns = &campaigns.Service{DB: p.DB, Links: p.Links, Search: p.Search, Safety: p.Safety}
	p.Conversions = conversions.New(p.DB, p.Access, p.Links, p.Domains, p.Clicks)
	p.Recipients = &recipients.Service{
		DB: p.DB, Access: p.Access, Domains: p.Domains, Search: p.Search, Campaigns: p.Campaigns,
		Clicks: p.Clicks, Conversions: p.Conversions,
	}
	p.Reports = &reports.Service{Links: p.Links, Clicks: p.Clicks, Domains: p.Domains, Conversions: p.Conversions}
	p.Health = health.New(
		health.Parts{DB: p.DB, Links: p.Links, Search: p.Search, Domains: p.Domains, Clicks: p.Clicks},
		p.config.Health, p.registry)
	p.Links.DescribeHealthBy(p.Health.Describe)
	p.Review = &review.Service{DB: p.DB, Links: p.Links, Search: p.Search, Safety: p.Safety, Domains: p.Domains}
	p.Operations = &operations.Service{
		DB: p.DB, Domains: p.Domains, Links: p.Links, Fleet: p.Fleet, Bans: bans.New(p.redis),
	}
}

// wireSending adds what brings links in, puts them out, and reports on them.
func (p *parts) wireSending() {
	p.Transfer = transfer.Service{Links: p.Links, Search: p.Search, Domains: p.Domains, Campaigns: p.Campaigns}
	p.Messages = &messages.Service{Links: p.Links, Domains: p.Domains, Safety: p.Safety}
	p.Printing = &printing.Service{
		DB: p.DB, Domains: p.Domains, Links: p.Links, Search: p.Search, Campaigns: p.Campaigns, Fleet: p.Fleet,
	}
	p.Results = &results.Service{Campaigns: p.Campaigns, Recipients: p.Recipients, Reports: p.Reports}
	p.Shares = &shares.Service{
		DB: p.DB, Domains: p.Domains, Links: p.Links, Campaigns: p.Campaigns, Reports: p.Reports, Results: p.Results,
		Limiter: p.Limiter, URL: p.Members.URL,
	}
}

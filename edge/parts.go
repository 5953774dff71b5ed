package edge

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/edge/internal/clicks"
	"pipit/edge/internal/follow"
	"pipit/edge/internal/front"
	"pipit/edge/internal/guard"
	"pipit/edge/internal/issued"
	"pipit/edge/internal/pages"
	"pipit/edge/internal/redirect"
	"pipit/edge/internal/resolve"
	"pipit/edge/internal/spool"
	"pipit/edge/internal/uplink"
	"pipit/shared/geo"
	"pipit/shared/linkcache"
	"pipit/shared/ops"
	"pipit/shared/ratelimit"
	"pipit/shared/redisconn"
)

// parts is one edge, wired.
type parts struct {
	redirect.Parts
	config   *Config
	registry *prometheus.Registry
	redis    *redisconn.Conn
	dataDir  *dataDir
	shipper  clicks.Shipper
	handler  *redirect.Handler
	front    *front.Server
	// certificates is nil without --tls-listen.
	certificates *issued.Certificates

	warm, stopping atomic.Bool
}

// assemble wires the parts, and connects to nothing. Its errors name the flag.
func assemble(config *Config) (p *parts, err error) {
	p = &parts{config: config, registry: ops.NewRegistry()}
	p.Proxies, p.CountryHeader, p.EdgeToken = config.TrustedProxies, config.CountryHeader, config.EdgeToken
	p.Control, err = uplink.New("control", config.ControlURL, config.EdgeToken)
	if err != nil {
		return nil, fmt.Errorf("--control-url: %w", err)
	}
	if len(config.IngestURL) == 0 {
		config.IngestURL = config.ControlURL
	}
	// A client of its own, so that slow ingest does not open the breaker of the feed.
	p.shipper.Control, err = uplink.New("ingest", config.IngestURL, config.EdgeToken)
	if err != nil {
		return nil, fmt.Errorf("--ingest-url: %w", err)
	}
	if err := p.trustControl(); err != nil {
		return nil, err
	}
	p.redis, err = redisconn.New(config.RedisURL)
	if err != nil {
		return nil, fmt.Errorf("--redis-url: %w", err)
	}
	p.Pages, err = pages.Load(config.PagesDir)
	if err != nil {
		return nil, fmt.Errorf("--pages-dir: %w", err)
	}
	p.Places, err = config.Countries.Open(config.GeoIPDB, filepath.Join(config.DataDir, "countries.mmdb"))
	if err != nil {
		return nil, err
	}
	if config.ASNDB != "" {
		p.Networks, err = geo.OpenNetworks(config.ASNDB)
		if err != nil {
			return nil, fmt.Errorf("--asn-db: %w", err)
		}
	}
	p.shipper.Spool, err = spool.Open(filepath.Join(config.DataDir, "spool"), int64(config.SpoolSize))
	if err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	p.Feed = follow.New(p.Control, config.DataDir, p.registry)
	p.redis.Installation = p.Feed.Installation
	cache := linkcache.New(p.redis)
	cache.Fallback = p.Feed.FallbackEpoch
	// Control can answer look-ups from a replica while it has no feed to give.
	lookups := p.Control.WithOwnBreakers("look-ups")
	p.Resolver, err = resolve.New(p.Feed, cache, lookups, int64(config.CacheSize), p.registry)
	if err != nil {
		return nil, fmt.Errorf("--cache-size: %w", err)
	}
	p.Clicks = clicks.NewRecorder(p.shipper.Spool)
	p.Guard = guard.New(config.Guard, p.redis, config.EdgeToken, p.registry)
	p.Limits = ratelimit.NewLeases(ratelimit.New(p.redis))
	p.wireHTTPS()
	p.CORSOrigins = config.LinkCORSOrigins
	p.Ready = func() bool { return p.ready(context.Background()) == nil }
	// What visitors ask of control must not open the breaker of the feed, by which 404s are confirmed.
	forVisitors := p.Parts
	forVisitors.Control = p.Control.WithOwnBreakers("admissions")
	p.handler = redirect.New(forVisitors, p.registry)
	p.front = front.New(config.Limits, p.handler.Serve)
	if config.ProxyProtocol {
		p.front.ProxyProtocol = config.TrustedProxies
	}
	p.expose()
	return p, nil
}

func (p *parts) expose() {
	m, spool := ops.Metrics{Registerer: p.registry}, p.shipper.Spool
	m.Count("pipit_edge_clicks_spooled_total", "Clicks that reached the disk.", p.Clicks.Spooled.Load)
	m.Count("pipit_edge_clicks_dropped_total", "Clicks that were lost to a full spool or a failing disk.",
		p.Clicks.Dropped)
	m.Count("pipit_edge_spool_damaged_total", "Spool files that were set aside.", spool.Damaged.Load)
	m.Amount("pipit_edge_spool_bytes", "Clicks on disk that control has not taken yet.", spool.Bytes.Load)
	m.Amount("pipit_edge_spool_limit_bytes", "The value of --spool-size.",
		func() int64 { return int64(p.config.SpoolSize) })
	m.Amount("pipit_edge_connections", "Open connections of visitors.", p.front.Connections)
	m.Amount("pipit_edge_memory_budget_bytes",
		"The memory that the edge keeps within, given its cache, filter and connections.", p.memoryBudget)
	m.Flag("pipit_edge_unlisted_proxy", "1 while an address outside --trusted-proxies seems to forward most visitors.",
		func() bool { return p.handler.UnlistedProxy() != "" })
	m.Flag("pipit_edge_redis_up", "1 while Redis answers.", p.redis.Up)
}

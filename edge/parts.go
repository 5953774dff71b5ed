package edge

import (
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pipit/edge/internal/clicks"
	"pipit/edge/internal/follow"
	"pipit/edge/internal/front"
	"pipit/edge/internal/guard"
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

	warm, stopping atomic.Bool
}

// assemble wires the parts, and connects to nothing. Its errors name the flag.
func assemble(config *Config) (p *parts, err error) {
	p = &parts{config: config, registry: ops.NewRegistry()}
	p.Proxies, p.CountryHeader, p.EdgeToken = config.TrustedProxies, config.CountryHeader, config.EdgeToken
	if p.Control, err = uplink.New("control", config.ControlURL, config.EdgeToken); err != nil {
		return nil, fmt.Errorf("--control-url: %w", err)
	}
	// A client of its own, so that slow ingest does not open the breaker of look-ups.
	if len(config.IngestURL) == 0 {
		config.IngestURL = config.ControlURL
	}
	if p.shipper.Control, err = uplink.New("ingest", config.IngestURL, config.EdgeToken); err != nil {
		return nil, fmt.Errorf("--ingest-url: %w", err)
	}
	if err := p.trustControl(); err != nil {
		return nil, err
	}
	if p.redis, err = redisconn.New(config.RedisURL); err != nil {
		return nil, fmt.Errorf("--redis-url: %w", err)
	}
	if p.Pages, err = pages.Load(config.PagesDir); err != nil {
		return nil, fmt.Errorf("--pages-dir: %w", err)
	}
	if config.GeoIPDB != "" {
		if p.Places, err = geo.Open(config.GeoIPDB); err != nil {
			return nil, fmt.Errorf("--geoip-db: %w", err)
		}
	}
	if p.shipper.Spool, err = spool.Open(filepath.Join(config.DataDir, "spool"), int64(config.SpoolSize)); err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	p.Feed = follow.New(p.Control, config.DataDir, p.registry)
	p.redis.Installation = p.Feed.Installation
	cache := linkcache.New(p.redis)
	cache.Fallback = p.Feed.UnaidedEpoch
	// Control can answer look-ups from a replica while it has no feed to give.
	if p.Resolver, err = resolve.New(p.Feed, cache, p.Control.Apart("look-ups"), int64(config.CacheSize), p.registry); err != nil {
		return nil, fmt.Errorf("--cache-size: %w", err)
	}
	p.Clicks = clicks.NewRecorder(p.shipper.Spool)
	p.Guard = guard.New(config.Guard, p.redis, config.EdgeToken, p.registry)
	p.Limits = ratelimit.NewLeases(ratelimit.New(p.redis))
	// What visitors ask of control must not open the breaker of the feed, by which 404s are confirmed.
	forVisitors := p.Parts
	forVisitors.Control = p.Control.Apart("admissions")
	p.handler = redirect.New(forVisitors, p.registry)
	p.front = front.New(config.Limits, p.handler.Serve)
	p.expose()
	return p, nil
}

func (p *parts) expose() {
	with := promauto.With(p.registry)
	counter := func(name, help string, value func() uint64) {
		with.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	counter("pipit_edge_clicks_spooled_total", "Clicks that reached the disk.", p.Clicks.Spooled.Load)
	counter("pipit_edge_clicks_dropped_total", "Clicks that were lost to a full spool or a failing disk.", p.Clicks.Dropped)
	counter("pipit_edge_spool_damaged_total", "Spool files that were set aside.", p.shipper.Spool.Damaged.Load)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_edge_spool_bytes", Help: "Clicks on disk that control has not taken yet."},
		func() float64 { return float64(p.shipper.Spool.Bytes.Load()) })
	with.NewGauge(prometheus.GaugeOpts{Name: "pipit_edge_spool_limit_bytes", Help: "The value of --spool-size."}).Set(float64(p.config.SpoolSize))
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_edge_connections", Help: "Open connections of visitors."},
		func() float64 { return float64(p.front.Connections()) })
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_edge_memory_budget_bytes", Help: "The memory that the edge keeps within, given its cache, filter and connections."},
		func() float64 { total, _ := p.memoryBudget(); return float64(total) })
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_edge_redis_up", Help: "1 while Redis answers."},
		func() float64 { return map[bool]float64{true: 1}[p.redis.Up()] })
}

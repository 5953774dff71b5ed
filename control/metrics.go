package control

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pipit/control/internal/feed"
)

// exposeForAlerts adds what the rules in deploy/prometheus need beyond each part's own metrics.
func (p *parts) exposeForAlerts() {
	p.registry.MustRegister(p.DB.QueryTimes())
	with := promauto.With(p.registry)
	with.NewCounterFunc(prometheus.CounterOpts{Name: "pipit_id_lease_failures_total", Help: "Leases of code IDs that failed."},
		func() float64 { return float64(p.segments.Failures.Load()) })
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_feed_lag_seconds", Help: "Age of the oldest change that a connected edge had not applied at its last report."},
		p.feedLag)
	if replica := p.DB.Replica; replica != nil {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_replica_keeps_up", Help: "1 while the replica is at most a moment behind."},
			func() float64 { return map[bool]float64{true: 1}[replica.KeepsUp()] })
		for kind, reads := range map[string]*atomic.Uint64{"lookup": &replica.Lookups, "query": &replica.Queries} {
			with.NewCounterFunc(prometheus.CounterOpts{Name: "pipit_replica_reads_total", Help: "Batches of misses, and lists and stats, that the replica took.",
				ConstLabels: prometheus.Labels{"kind": kind}}, func() float64 { return float64(reads.Load()) })
		}
	}
}

// feedLag is NaN while the database is away.
func (p *parts) feedLag() (seconds float64) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	edges, err := feed.Edges(ctx, p.DB)
	if err != nil {
		return math.NaN()
	}
	for _, e := range edges {
		if e.Connected {
			seconds = max(seconds, e.LagMS/1000)
		}
	}
	return seconds
}

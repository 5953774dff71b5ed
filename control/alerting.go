package control

import (
	"context"
	"math"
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

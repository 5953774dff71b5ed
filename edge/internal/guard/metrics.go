package guard

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	bans, refusedBanned, refusedRate, solved, failed, spent prometheus.Counter
}

func newMetrics(registry prometheus.Registerer, banned func() int) metrics {
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_guard_banned_addresses", Help: "Bans in force, from all edges."},
		func() float64 { return float64(banned()) })
	refused := with.NewCounterVec(prometheus.CounterOpts{
		Name: "pipit_guard_refused_total", Help: "Requests refused because of their address."}, []string{"reason"})
	answers := with.NewCounterVec(prometheus.CounterOpts{
		Name: "pipit_guard_challenge_answers_total", Help: "Answers to the challenge."}, []string{"result"})
	return metrics{
		bans:          with.NewCounter(prometheus.CounterOpts{Name: "pipit_guard_bans_total", Help: "Bans that this edge began."}),
		spent:         with.NewCounter(prometheus.CounterOpts{Name: "pipit_guard_passes_spent_total", Help: "Passes that missed too often."}),
		refusedBanned: refused.WithLabelValues("banned"),
		refusedRate:   refused.WithLabelValues("rate"),
		solved:        answers.WithLabelValues("solved"),
		failed:        answers.WithLabelValues("failed"),
	}
}

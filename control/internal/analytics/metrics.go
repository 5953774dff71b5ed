package analytics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	people, bots, orphans      prometheus.Counter
	applied, repeated, damaged prometheus.Counter
	redated                    prometheus.Counter
	seconds                    prometheus.Observer
}

func newMetrics(reg prometheus.Registerer) metrics {
	with := promauto.With(reg)
	clicks := with.NewCounterVec(prometheus.CounterOpts{
		Name: "pipit_ingest_clicks_total", Help: "Clicks in applied batches. Those of an unknown link are not stored.",
	}, []string{"kind"})
	batches := with.NewCounterVec(prometheus.CounterOpts{
		Name: "pipit_ingest_batches_total", Help: "Batches of clicks received from edges.",
	}, []string{"result"})
	return metrics{
		people:   clicks.WithLabelValues("person"),
		bots:     clicks.WithLabelValues("bot"),
		orphans:  clicks.WithLabelValues("unknown_link"),
		applied:  batches.WithLabelValues("applied"),
		repeated: batches.WithLabelValues("repeated"),
		damaged:  batches.WithLabelValues("damaged"),
		redated: with.NewCounter(prometheus.CounterOpts{
			Name: "pipit_ingest_redated_clicks_total", Help: "Clicks dated by their arrival, because the edge's clock was wrong.",
		}),
		seconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "pipit_ingest_transaction_seconds", Help: "Time to apply a group of batches.",
		}),
	}
}

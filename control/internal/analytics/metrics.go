package analytics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pipit/shared/ops"
)

type metrics struct {
	people, bots, orphans      prometheus.Counter
	applied, repeated, damaged prometheus.Counter
	redated                    prometheus.Counter
	seconds                    prometheus.Observer
}

func newMetrics(reg prometheus.Registerer) metrics {
	with := ops.Metrics{Registerer: reg}
	clicks := func(kind string) prometheus.Counter {
		return with.Counter("pipit_ingest_clicks_total",
			"Clicks in applied batches. Those of an unknown link are not stored.", "kind", kind)
	}
	batches := func(result string) prometheus.Counter {
		return with.Counter("pipit_ingest_batches_total", "Batches of clicks received from edges.", "result", result)
	}
	return metrics{
		people: clicks("person"), bots: clicks("bot"), orphans: clicks("unknown_link"),
		applied: batches("applied"), repeated: batches("repeated"), damaged: batches("damaged"),
		redated: with.Counter("pipit_ingest_redated_clicks_total",
			"Clicks dated by their arrival, because the edge's clock was wrong."),
		seconds: promauto.With(reg).NewHistogram(prometheus.HistogramOpts{
			Name: "pipit_ingest_transaction_seconds", Help: "Time to apply a group of batches.",
		}),
	}
}

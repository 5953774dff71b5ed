package redirect

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var statuses = [...]int{200, 204, 301, 302, 303, 307, 308, 400, 401, 403, 404, 405, 410, 429, 500, 503}

type metrics struct {
	answers   [600]atomic.Uint64 // by status
	durations prometheus.Histogram
	untrusted prometheus.Counter
}

func (m *metrics) expose(registry prometheus.Registerer) {
	with := promauto.With(registry)
	for _, status := range statuses {
		with.NewCounterFunc(prometheus.CounterOpts{Name: "pipit_edge_answers_total", Help: "Answers to visitors.", ConstLabels: prometheus.Labels{"status": strconv.Itoa(status)}},
			func() float64 { return float64(m.answers[status].Load()) })
	}
	m.durations = with.NewHistogram(prometheus.HistogramOpts{
		Name: "pipit_edge_answer_seconds", Help: "Time in the handler, of one request in 64.", Buckets: []float64{1e-5, 1e-4, 5e-4, 1e-3, 5e-3, 0.01, 0.05, 0.25, 1, 5},
	})
	m.untrusted = with.NewCounter(prometheus.CounterOpts{Name: "pipit_edge_untrusted_forwards_total", Help: "A sample of the requests that had X-Forwarded-For from a peer outside --trusted-proxies."})
}

func (m *metrics) count(status int, began time.Time) {
	m.answers[status].Add(1)
	if !began.IsZero() {
		m.durations.Observe(time.Since(began).Seconds())
	}
}

// Redirects returns how many requests were sent on.
func (m *metrics) Redirects() (sum uint64) {
	for status := 301; status <= 308; status++ {
		sum += m.answers[status].Load()
	}
	return sum
}

// occasionally keeps a warning that visitors can cause to one a minute.
type occasionally struct{ last atomic.Int64 }

func (o *occasionally) due() bool {
	last, now := o.last.Load(), time.Now().Unix()
	return now-last >= 60 && o.last.CompareAndSwap(last, now)
}

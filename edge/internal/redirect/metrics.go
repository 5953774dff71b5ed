package redirect

import (
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pipit/edge/internal/striped"
	"pipit/shared/ops"
)

var statuses = [...]int{200, 204, 301, 302, 303, 307, 308, 400, 401, 403, 404, 405, 410, 421, 429, 500, 503}

type metrics struct {
	answers   [600]*striped.Counter // by status
	durations prometheus.Histogram
	untrusted prometheus.Counter
}

func (m *metrics) expose(registry prometheus.Registerer) {
	register := ops.Metrics{Registerer: registry}
	for _, status := range statuses {
		answers := new(striped.Counter)
		register.Count("pipit_edge_answers_total", "Answers to visitors.", answers.Load, "status", strconv.Itoa(status))
		m.answers[status] = answers
	}
	m.durations = promauto.With(registry).NewHistogram(prometheus.HistogramOpts{
		Name: "pipit_edge_answer_seconds", Help: "Time in the handler, of one request in 64.",
		Buckets: []float64{1e-5, 1e-4, 5e-4, 1e-3, 5e-3, 0.01, 0.05, 0.25, 1, 5},
	})
	m.untrusted = register.Counter("pipit_edge_untrusted_forwards_total",
		"Requests that had X-Forwarded-For from a peer outside --trusted-proxies.")
}

// count notes an answer.
func (h *Handler) count(in *Incoming, status int) {
	if answers := h.answers[status]; answers != nil {
		answers.Inc(in.peer.Lane)
	}
	if !in.began.IsZero() {
		h.durations.Observe(time.Since(in.began).Seconds())
		h.watchProxies(in)
	}
	if !in.untrusted {
		return
	}
	h.untrusted.Inc()
	if h.proxyAlarm.due() {
		// On a goroutine, since a log can block.
		go slog.Warn("REQUESTS COME THROUGH A PROXY THAT IS NOT IN --trusted-proxies: "+
			"all of its visitors count as one address, and can be banned together", "proxy", in.peer.Addr)
	}
}

// Redirects returns how many requests were sent on.
func (m *metrics) Redirects() (sum uint64) {
	for _, status := range statuses {
		if status/100 == 3 {
			sum += m.answers[status].Load()
		}
	}
	return sum
}

// occasionally keeps a warning that visitors can cause to one a minute.
type occasionally struct{ last atomic.Int64 }

func (o *occasionally) due() bool {
	last, now := o.last.Load(), time.Now().Unix()
	return now-last >= 60 && o.last.CompareAndSwap(last, now)
}

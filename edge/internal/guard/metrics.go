package guard

import (
	"github.com/prometheus/client_golang/prometheus"

	"pipit/shared/ops"
)

type metrics struct {
	bans, refusedBanned, refusedRate, solved, failed, spent prometheus.Counter
}

func newMetrics(registry prometheus.Registerer, banned func() int) metrics {
	m := ops.Metrics{Registerer: registry}
	m.Amount("pipit_guard_banned_addresses", "Bans in force, from all edges.", func() int64 { return int64(banned()) })
	refused := func(reason string) prometheus.Counter {
		return m.Counter("pipit_guard_refused_total", "Requests refused because of their address.", "reason", reason)
	}
	answers := func(result string) prometheus.Counter {
		return m.Counter("pipit_guard_challenge_answers_total", "Answers to the challenge.", "result", result)
	}
	return metrics{
		bans:          m.Counter("pipit_guard_bans_total", "Bans that this edge began."),
		spent:         m.Counter("pipit_guard_passes_spent_total", "Passes that missed too often."),
		refusedBanned: refused("banned"), refusedRate: refused("rate"),
		solved: answers("solved"), failed: answers("failed"),
	}
}

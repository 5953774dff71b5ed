package resolve

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The outcomes of asking a tier. They are plain counters, since a label look-up for each request costs too much.
const (
	memoryHit = iota
	memoryMiss
	memoryStale
	memoryDoubtful
	filterMiss
	absenceHit
	lookupShared
	lookupShed
	redisHit
	redisMiss
	redisStale
	redisError
	controlHit
	controlMiss
	controlStale
	controlError
	outcomes
)

var outcomeLabels = [outcomes][2]string{
	memoryHit: {"memory", "hit"}, memoryMiss: {"memory", "miss"}, memoryStale: {"memory", "stale"}, memoryDoubtful: {"memory", "doubtful"},
	filterMiss: {"filter", "absent"}, absenceHit: {"absences", "absent"}, lookupShared: {"flight", "shared"}, lookupShed: {"flight", "shed"},
	redisHit: {"redis", "hit"}, redisMiss: {"redis", "miss"}, redisStale: {"redis", "stale"}, redisError: {"redis", "error"},
	controlHit: {"control", "hit"}, controlMiss: {"control", "absent"}, controlStale: {"control", "stale"}, controlError: {"control", "error"},
}

func (r *Resolver) expose(registry prometheus.Registerer) {
	for outcome, labels := range outcomeLabels {
		promauto.With(registry).NewCounterFunc(prometheus.CounterOpts{
			Name: "pipit_edge_lookups_total", Help: "Look-ups of links, by tier and result.", ConstLabels: prometheus.Labels{"tier": labels[0], "result": labels[1]},
		}, func() float64 { return float64(r.count(outcome)) })
	}
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "pipit_edge_cache_bytes", Help: "The estimated size of the links in memory."},
		func() float64 { return float64(r.memory.MaxCost() - r.memory.RemainingCost()) })
}

// MemoryHits returns how many look-ups memory has answered.
func (r *Resolver) MemoryHits() uint64 { return r.hits.Load() }

func (r *Resolver) count(outcome int) uint64 {
	if outcome == memoryHit {
		return r.MemoryHits()
	}
	return r.counts[outcome].Load()
}

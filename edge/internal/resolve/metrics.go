package resolve

import "pipit/shared/ops"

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
	memoryHit: {"memory", "hit"}, memoryMiss: {"memory", "miss"},
	memoryStale: {"memory", "stale"}, memoryDoubtful: {"memory", "doubtful"},
	filterMiss: {"filter", "absent"}, absenceHit: {"absences", "absent"},
	lookupShared: {"flight", "shared"}, lookupShed: {"flight", "shed"},
	redisHit: {"redis", "hit"}, redisMiss: {"redis", "miss"},
	redisStale: {"redis", "stale"}, redisError: {"redis", "error"},
	controlHit: {"control", "hit"}, controlMiss: {"control", "absent"},
	controlStale: {"control", "stale"}, controlError: {"control", "error"},
}

func (r *Resolver) expose(m ops.Metrics) {
	for outcome, labels := range outcomeLabels {
		count := r.counts[outcome].Load
		if outcome == memoryHit {
			count = r.MemoryHits
		}
		m.Count("pipit_edge_lookups_total", "Look-ups of links, by tier and result.", count,
			"tier", labels[0], "result", labels[1])
	}
	m.Amount("pipit_edge_cache_bytes", "The estimated size of the links in memory.",
		func() int64 { return r.memory.MaxCost() - r.memory.RemainingCost() })
}

// MemoryHits returns how many look-ups memory has answered.
func (r *Resolver) MemoryHits() uint64 { return r.hits.Load() }

package ratelimit

import (
	"testing"
	"time"

	"pipit/shared/redisconn/redistest"
)

func TestLeasesShareALimitAndOutliveRedis(t *testing.T) {
	server, rate := redistest.Start(t), Rate{Limit: 5003, Window: time.Hour}
	processes := []*Leases{NewLeases(New(server.Connect(t))), NewLeases(New(server.Connect(t)))}
	count := func(name string, tries int, among []*Leases) (allowed int64) {
		for i := range tries {
			if among[i%len(among)].Take(t.Context(), name, rate).Allowed {
				allowed++
			}
		}
		return allowed
	}
	if got := count("shared", 6000, processes); got != rate.Limit {
		t.Errorf("two processes allowed %d, want %d", got, rate.Limit)
	}
	if result, spent := processes[0].Spent("shared", rate); !spent || result.Reset <= 0 {
		t.Errorf("the window is not known as spent: %+v", result)
	}

	before := count("alone", 3000, processes[:1])
	server.Stop()
	if got := before + count("alone", 3000, processes[:1]); got != rate.Limit {
		t.Errorf("through the loss of Redis, one process allowed %d, want %d", got, rate.Limit)
	}
}

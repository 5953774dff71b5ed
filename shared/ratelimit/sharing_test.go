package ratelimit

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pipit/shared/redisconn/redistest"
)

func TestProcessesShareOneWindow(t *testing.T) {
	server := redistest.Start(t)
	rate := Rate{Limit: 25, Window: time.Hour}
	var (
		allowed atomic.Int64
		callers sync.WaitGroup
	)
	for range 2 {
		limiter := New(server.Connect(t))
		for range 30 {
			callers.Go(func() {
				if limiter.Take(t.Context(), "a", rate).Allowed {
					allowed.Add(1)
				}
			})
		}
	}
	callers.Wait()
	if allowed.Load() != rate.Limit {
		t.Errorf("%d requests were allowed", allowed.Load())
	}
	third := New(server.Connect(t))
	if r := third.Take(t.Context(), "a", rate); r.Allowed || r.Remaining != 0 || r.ResetSeconds() < 3500 || r.ResetSeconds() > 3600 {
		t.Errorf("a full window gave %+v", r)
	}
	if !third.Take(t.Context(), "b", rate).Allowed || !third.Take(t.Context(), "a", Rate{24, time.Hour}).Allowed {
		t.Error("another name, or another rate, did not get a window of its own")
	}
}

func TestASharedWindowCloses(t *testing.T) {
	server := redistest.Start(t)
	limiter, rate := New(server.Connect(t)), Rate{1, 50 * time.Millisecond}
	opened := time.Now()
	limiter.Take(t.Context(), "a", rate)
	if err := server.Await(t.Context(), func() bool { return limiter.Take(t.Context(), "a", rate).Allowed }); err != nil {
		t.Fatal(err)
	}
	if lasted := time.Since(opened); lasted < rate.Window-time.Millisecond {
		t.Errorf("the window lasted %v", lasted)
	}
}

func TestARefundGivesBackOnlyWhatWasTaken(t *testing.T) {
	server := redistest.Start(t)
	limiter, rate := New(server.Connect(t)), Rate{1, time.Hour}
	for _, where := range []string{"in Redis", "locally"} {
		limiter.Refund(t.Context(), where, rate)
		limiter.Take(t.Context(), where, rate)
		limiter.Refund(t.Context(), where, rate)
		if first, second := limiter.Take(t.Context(), where, rate), limiter.Take(t.Context(), where, rate); !first.Allowed || second.Allowed {
			t.Errorf("%s: got %+v, then %+v", where, first, second)
		}
		server.Stop()
	}
}

func TestLosingRedisOpensNoNewWindow(t *testing.T) {
	server := redistest.Start(t)
	limiter, rate := New(server.Connect(t)), Rate{2, time.Hour}
	limiter.Take(t.Context(), "a", rate)
	server.Stop()
	if second, third := limiter.Take(t.Context(), "a", rate), limiter.Take(t.Context(), "a", rate); !second.Allowed || third.Allowed {
		t.Fatalf("got %+v, then %+v", second, third)
	}
}

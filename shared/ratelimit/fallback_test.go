package ratelimit

import (
	"strconv"
	"testing"
	"time"
)

func TestALocalWindowOpensWithItsFirstRequest(t *testing.T) {
	now := time.Unix(1000, 0)
	local, rate := newWindows(func() time.Time { return now }), Rate{2, time.Minute}
	for i, step := range []struct {
		after time.Duration
		want  Result
	}{
		{0, Result{true, 1, time.Minute}},
		{10 * time.Second, Result{true, 0, 50 * time.Second}},
		{49 * time.Second, Result{false, 0, time.Second}},
		{time.Second, Result{true, 1, time.Minute}},
	} {
		now = now.Add(step.after)
		if got := local.add("a", rate, 1); got != step.want {
			t.Errorf("request %d: got %+v", i, got)
		}
	}
}

func TestAFloodOfNamesIsBoundedAndDoesNotFreeAnActiveOne(t *testing.T) {
	local, rate := newWindows(time.Now), Rate{1, time.Hour}
	local.add("active", rate, 1)
	for i := range 5 * maxWindows / 2 {
		local.add(strconv.Itoa(i), rate, 1)
		if i%1000 == 0 && local.add("active", rate, 1).Allowed {
			t.Fatalf("the active window was forgotten after %d others", i)
		}
	}
	if kept := len(local.young) + len(local.old); kept > 2*maxWindows {
		t.Fatalf("%d windows are kept", kept)
	}
}

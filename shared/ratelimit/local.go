package ratelimit

import (
	"sync"
	"time"
)

// maxWindows bounds each of the two generations. Past it the windows that were
// not used for longest are forgotten, which errs towards allowing.
const maxWindows = 50_000

type window struct {
	used   int64
	closes time.Time
}

// windows is this process's own count.
type windows struct {
	now        func() time.Time
	mu         sync.Mutex
	young, old map[string]window
}

func newWindows(now func() time.Time) *windows { return &windows{now: now, young: map[string]window{}} }

func (ws *windows) add(name string, rate Rate, cost int64) Result {
	now := ws.now()
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w, ok := ws.young[name]
	if !ok {
		w = ws.old[name]
	}
	if !now.Before(w.closes) {
		w = window{closes: now.Add(rate.Window)}
	}
	allowed := w.used+cost <= rate.Limit
	if allowed {
		w.used = max(0, w.used+cost)
	}
	ws.put(name, w)
	return Result{allowed, rate.Limit - w.used, w.closes.Sub(now)}
}

// remember copies Redis's count, so that losing Redis does not open a new window.
func (ws *windows) remember(name string, used int64, reset time.Duration) {
	closes := ws.now().Add(reset)
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.put(name, window{used, closes})
}

func (ws *windows) put(name string, w window) {
	if len(ws.young) >= maxWindows {
		ws.young, ws.old = map[string]window{}, ws.young
	}
	ws.young[name] = w
}

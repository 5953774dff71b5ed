package guard

import (
	"sync"
	"sync/atomic"
	"time"

	"pipit/shared/bans"
)

const (
	firstBan   = 5 * time.Minute
	longestBan = 24 * time.Hour
	// allowance is how many look-ups a banned network gets from this edge in a window.
	allowance = 10
)

// entry is a ban, which never changes, and what its network has used during it.
type entry struct {
	bans.Ban
	spentPasses atomic.Int32

	mu     sync.Mutex
	used   int
	closes time.Time
}

// serial tells a network's bans apart. It is 0 for no ban.
func (e *entry) serial() int64 {
	if e == nil {
		return 0
	}
	return e.Since.UnixMilli()
}

// allow takes one look-up from the allowance, or returns how long to wait for one.
func (e *entry) allow(now time.Time) time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !now.Before(e.closes) {
		e.used, e.closes = 0, now.Add(window)
	}
	if e.used < allowance {
		e.used++
		return 0
	}
	return min(e.closes.Sub(now), e.Until.Sub(now))
}

func (e *entry) forgotten(now time.Time) bool { return now.Sub(e.Until) > bans.Memory }

// banLength doubles with each strike.
func banLength(strikes int) time.Duration { return min(firstBan<<min(strikes-1, 16), longestBan) }

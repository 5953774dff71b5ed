package guard

import (
	"hash/maphash"
	"net/netip"
	"sync"
	"time"
)

const (
	// allowance is how many look-ups a banned network gets from this edge in a window, whatever they find.
	allowance = 10
	// reward is how many a new link earns. Two keeps a network going while it has more hits than misses, which is
	// also what keeps one from a ban.
	reward    = 2
	maxEarned = 100
	maxFinds  = 1 << 16
)

// budget is the look-ups that a banned network has left.
type budget struct {
	mu           sync.Mutex
	ended        sync.Cond
	used, earned int
	running      int
	closes       time.Time
}

// take begins a look-up, or returns how long to wait for one. It refuses none while others are
// running, since they may earn more: a crowd comes faster than its first links are found.
func (b *budget) take(now time.Time) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !now.Before(b.closes) {
		b.used, b.closes = 0, now.Add(window)
	}
	for b.used == allowance && b.earned == 0 {
		if b.running == 0 {
			return b.closes.Sub(now)
		}
		b.ended.Wait()
	}
	if b.used < allowance {
		b.used++
	} else {
		b.earned--
	}
	b.running++
	return 0
}

func (b *budget) end(earned int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.earned = min(b.earned+earned, maxEarned)
	b.running--
	if b.running == 0 {
		b.ended.Broadcast()
	}
	for range earned {
		b.ended.Signal()
	}
}

// Lookup is a look-up that Admit has allowed. It must end with one call of Found or Failed.
// The zero value is one that no ban counts.
type Lookup struct {
	guard *Guard
	ban   *entry
}

// Failed ends a look-up that gave no link.
func (l Lookup) Failed() {
	if l.ban != nil {
		l.ban.lookups.end(0)
	}
}

// Found ends a look-up with the hash of its link. A link that the network has found before only pays for itself.
func (l Lookup) Found(link uint64) {
	if l.ban == nil {
		return
	}
	type find struct {
		network netip.Prefix
		link    uint64
	}
	finds, earned := l.guard.finds, 1
	key := maphash.Comparable(finds.seed, find{l.ban.Network, link})
	finds.update(key, l.guard.now().UnixNano(), int64(longestBan), func(r *row[uint64, struct{}]) {
		if r.misses == 0 {
			r.misses, earned = 1, reward
		}
	})
	l.ban.lookups.end(earned)
}

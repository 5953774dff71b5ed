package guard

import (
	"net/netip"
	"sync"
	"time"

	"pipit/shared/bans"
)

// banList is this edge's copy of the list, of at most bans.Capacity entries.
type banList struct {
	mu      sync.RWMutex
	entries map[netip.Prefix]*entry
	unsent  map[netip.Prefix]struct{} // entries that Redis may lack
}

// find returns the network's latest ban, which may be over, or nil.
func (l *banList) find(network netip.Prefix) *entry {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.entries[network]
}

// begin bans a network, unless another ban has followed lastBan meanwhile.
func (l *banList) begin(network netip.Prefix, lastBan int64, now time.Time) (bans.Ban, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.entries[network]
	if last.serial() != lastBan {
		return bans.Ban{}, false
	}
	strikes := 1
	if last != nil && !last.Lifted && !last.forgotten(now) {
		strikes += last.Strikes
	}
	since := time.UnixMilli(max(now.UnixMilli(), lastBan+1)) // it must win even if this clock is behind
	b := bans.Of(network, since, since.Add(banLength(strikes)), strikes)
	l.put(b)
	l.unsent[network] = struct{}{}
	return b, true
}

// merge takes in records from Redis.
func (l *banList) merge(list []bans.Ban) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, b := range list {
		switch own := l.entries[b.Network]; {
		case own == nil || b.Supersedes(own.Ban):
			l.put(b)
			delete(l.unsent, b.Network)
		case own.Supersedes(b):
			l.unsent[b.Network] = struct{}{}
		default:
			delete(l.unsent, b.Network)
		}
	}
}

func (l *banList) put(b bans.Ban) {
	if len(l.entries) >= bans.Capacity && l.entries[b.Network] == nil {
		l.evict()
	}
	e := &entry{Ban: b}
	e.lookups.ended.L = &e.lookups.mu
	l.entries[b.Network] = e
}

// evict drops the ban that ends first among a few, which a map's order picks at random.
func (l *banList) evict() {
	var first *entry
	sampled := 0
	for _, e := range l.entries {
		if first == nil || e.Until.Before(first.Until) {
			first = e
		}
		sampled++
		if sampled == 8 {
			break
		}
	}
	delete(l.entries, first.Network)
	delete(l.unsent, first.Network)
}

// outgoing returns a batch of entries that Redis may lack.
func (l *banList) outgoing() (list []bans.Ban) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for network := range l.unsent {
		list = append(list, l.entries[network].Ban)
		if len(list) == bans.Batch {
			break
		}
	}
	return list
}

// resendAll marks every entry as one that Redis may lack.
func (l *banList) resendAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for network := range l.entries {
		l.unsent[network] = struct{}{}
	}
}

func (l *banList) prune(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for network, e := range l.entries {
		if e.forgotten(now) {
			delete(l.entries, network)
			delete(l.unsent, network)
		}
	}
}

func (l *banList) active(now time.Time) (count int) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, e := range l.entries {
		if e.Active(now) {
			count++
		}
	}
	return count
}

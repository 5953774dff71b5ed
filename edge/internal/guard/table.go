package guard

import (
	"hash/maphash"
	"sync"
)

const ways = 8

// table counts misses by exact key in a fixed space. A new key displaces the one
// with the fewest misses in its set, so a crowd cannot push a scanner out.
type table[K comparable, V any] struct {
	seed maphash.Seed
	sets []set[K, V]
}

type set[K comparable, V any] struct {
	mu   sync.Mutex
	rows [ways]row[K, V]
}

type row[K comparable, V any] struct {
	key    K
	closes int64 // in Unix nanoseconds; from then on misses counts as 0
	misses int
	sent   int // how many of the misses were reported
	more   V
}

func newTable[K comparable, V any](size int) *table[K, V] {
	return &table[K, V]{maphash.MakeSeed(), make([]set[K, V], size/ways)}
}

func (r *row[K, V]) weight(now int64) int {
	if now >= r.closes {
		return 0
	}
	return r.misses
}

func (t *table[K, V]) lock(key K) *set[K, V] {
	s := &t.sets[maphash.Comparable(t.seed, key)%uint64(len(t.sets))]
	s.mu.Lock()
	return s
}

// misses returns the count in the key's open window.
func (t *table[K, V]) misses(key K, now int64) int {
	s := t.lock(key)
	defer s.mu.Unlock()
	for i := range s.rows {
		if s.rows[i].key == key {
			return s.rows[i].weight(now)
		}
	}
	return 0
}

// update runs change on the key's row, under its lock. If the row has no open window, it gets one of the given length.
func (t *table[K, V]) update(key K, now, length int64, change func(*row[K, V])) {
	s := t.lock(key)
	defer s.mu.Unlock()
	r := s.claim(key, now)
	if now >= r.closes {
		r.closes, r.misses, r.sent = now+length, 0, 0
	}
	change(r)
}

func (s *set[K, V]) claim(key K, now int64) *row[K, V] {
	least := &s.rows[0]
	for i := range s.rows {
		r := &s.rows[i]
		if r.key == key {
			return r
		}
		if a, b := r.weight(now), least.weight(now); a < b || a == b && r.closes < least.closes {
			least = r
		}
	}
	*least = row[K, V]{key: key}
	return least
}

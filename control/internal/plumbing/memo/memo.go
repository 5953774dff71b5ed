package memo

import (
	"context"
	"sync"
	"time"
)

const (
	maxAge = 500 * time.Millisecond
	// maxEntries bounds the memory that unknown keys can take.
	maxEntries = 10_000
)

// Cache is safe for concurrent use. It dates an entry from the start of its load. Caching libraries date it from the
// end, by which a slow query would let a revoked key work for longer.
type Cache[K comparable, V any] struct {
	load    func(context.Context, K) (V, error)
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	began time.Time
	done  chan struct{}
	value V
	err   error
}

// New returns a cache in front of load.
func New[K comparable, V any](load func(context.Context, K) (V, error)) *Cache[K, V] {
	return &Cache[K, V]{load: load, entries: map[K]*entry[V]{}}
}

// Get returns the outcome of a load that began at most half a second ago.
func (c *Cache[K, V]) Get(ctx context.Context, key K) (V, error) {
	c.mu.Lock()
	e := c.entries[key]
	if e != nil && time.Since(e.began) < maxAge {
		c.mu.Unlock()
		<-e.done
		return e.value, e.err
	}
	if len(c.entries) >= maxEntries {
		clear(c.entries)
	}
	e = &entry[V]{began: time.Now(), done: make(chan struct{})}
	c.entries[key] = e
	c.mu.Unlock()

	defer close(e.done)
	// Others wait for this load, so it outlives its caller.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	e.value, e.err = c.load(ctx, key)
	if e.err != nil {
		c.Clear()
	}
	return e.value, e.err
}

// Clear makes this instance see its own change at once.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
}

// Package memo remembers what the database said for half a second, so that a
// busy caller costs two queries a second and a change still shows within one.
package memo

import (
	"context"
	"sync"
	"time"
)

const (
	life = 500 * time.Millisecond
	// maxEntries bounds the memory that unknown keys can take.
	maxEntries = 10_000
)

// Cache is safe for concurrent use.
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
	if e != nil && time.Since(e.began) < life {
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
	if e.value, e.err = c.load(ctx, key); e.err != nil {
		c.Forget()
	}
	return e.value, e.err
}

// Forget makes this instance see its own change at once.
func (c *Cache[K, V]) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
}

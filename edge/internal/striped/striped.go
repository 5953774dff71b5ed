// Package striped counts on many cores without making them share a cache line.
package striped

import "sync/atomic"

// Counter is safe for concurrent use.
type Counter struct {
	stripes [32]struct {
		count atomic.Uint64
		_     [56]byte
	}
}

// Inc adds one. Callers that run at the same time should differ in lane.
func (c *Counter) Inc(lane uint32) { c.stripes[lane%uint32(len(c.stripes))].count.Add(1) }

// Load returns the count.
func (c *Counter) Load() (sum uint64) {
	for i := range c.stripes {
		sum += c.stripes[i].count.Load()
	}
	return sum
}

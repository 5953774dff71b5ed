package google

import (
	"crypto/sha256"
	"sync"
	"time"
)

const maxCached = 10_000

// cache holds answers for the lifetime that Google gives them.
type cache struct {
	mu       sync.Mutex
	verdicts map[[sha256.Size]byte]verdict
}

func (c *cache) get(url string, now time.Time) (threat string, ok bool) {
	key := sha256.Sum256([]byte(url))
	c.mu.Lock()
	defer c.mu.Unlock()
	if v := c.verdicts[key]; now.Before(v.expires) {
		return v.threat, true
	}
	delete(c.verdicts, key)
	return "", false
}

func (c *cache) put(url string, v verdict) {
	key := sha256.Sum256([]byte(url))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.verdicts == nil {
		c.verdicts = map[[sha256.Size]byte]verdict{}
	}
	if len(c.verdicts) >= maxCached {
		for arbitrary := range c.verdicts {
			delete(c.verdicts, arbitrary)
			break
		}
	}
	c.verdicts[key] = v
}

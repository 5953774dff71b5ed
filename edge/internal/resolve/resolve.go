// Package resolve finds a link in the nearest tier that has it, and that the ledger believes:
//
//	memory ─► filter ─► known absences ─► one look-up for each key ─► Redis ─► control
//
// Look-ups are batched, and bounded, so that a flood of misses is shed while hot links go on.
package resolve

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
	"github.com/prometheus/client_golang/prometheus"

	"pipit/edge/internal/follow"
	"pipit/edge/internal/ledger"
	"pipit/edge/internal/striped"
	"pipit/edge/internal/uplink"
	"pipit/shared/linkcache"
	"pipit/shared/linkkey"
	"pipit/shared/ops"
	"pipit/shared/wire"
)

// Resolver is safe for concurrent use. All but Hot need Run.
type Resolver struct {
	feed      *follow.Follower
	redis     *linkcache.Cache
	control   *uplink.Client
	memory    *ristretto.Cache[uint64, *Entry]
	shortcuts shortcuts
	absences  *ristretto.Cache[uint64, *absence]

	mu                 sync.Mutex
	lookups            map[linkkey.Key]*lookup
	toRedis, toControl chan *lookup

	hits   striped.Counter // of memory
	counts [outcomes]atomic.Uint64
}

// New returns a resolver whose entries take up to budget bytes. Absences get a
// sixteenth of their own, so that a scan cannot push links out.
func New(feed *follow.Follower, redis *linkcache.Cache, control *uplink.Client, budget int64,
	registry prometheus.Registerer) (r *Resolver, err error) {
	r = &Resolver{
		feed: feed, redis: redis, control: control, lookups: map[linkkey.Key]*lookup{}, shortcuts: newShortcuts(budget),
		toRedis: make(chan *lookup, maxLookups), toControl: make(chan *lookup, maxLookups),
	}
	r.memory, err = newCache(budget-budget/16, r.shortcuts.drop)
	if err != nil {
		return nil, err
	}
	r.absences, err = newCache[*absence](budget/16, nil)
	if err != nil {
		return nil, err
	}
	r.expose(ops.Metrics{Registerer: registry})
	return r, nil
}

func newCache[V *Entry | *absence](budget int64, onExit func(V)) (*ristretto.Cache[uint64, V], error) {
	return ristretto.NewCache(&ristretto.Config[uint64, V]{
		MaxCost: budget, NumCounters: budget / 100, BufferItems: 64, OnExit: onExit,
		KeyToHash: func(hash uint64) (uint64, uint64) { return hash, 0 }, // entries have their keys
	})
}

// Hot returns a link that is fresh in memory, or nil. It does not allocate or keep code.
func (r *Resolver) Hot(domain *wire.Domain, code []byte) *Entry {
	hash := linkkey.Hash(domain.ID, code)
	slot := r.shortcuts.slot(hash)
	shortcut := slot.Load()
	// Ristretto must see some of a link's visits, or it would take the link for a cold one.
	if rand.Uint32()%8 != 0 && r.serves(shortcut, domain, code, hash) {
		return shortcut
	}
	e, _ := r.memory.Get(hash)
	if !r.serves(e, domain, code, hash) {
		return nil
	}
	if e != shortcut {
		slot.Store(e)
	}
	return e
}

// serves reports whether an entry is the link's, and fresh.
func (r *Resolver) serves(e *Entry, domain *wire.Domain, code []byte, hash uint64) bool {
	if e == nil || e.Hash != hash || e.Key.Code != string(code) || e.Key.Domain != domain.ID {
		return false
	}
	current := r.feed.Ledger()
	return e.Position >= domain.Flushed && current.Holds(hash, &e.proof) || judge(current, domain, e) == ledger.Fresh
}

// CountHit notes that a link from Hot was used.
func (r *Resolver) CountHit(lane uint32) { r.hits.Inc(lane) }

// Peek returns a link that is in memory, fresh or not.
func (r *Resolver) Peek(domain *wire.Domain, code string) *Entry {
	return r.held(linkkey.Key{Domain: domain.ID, Code: code})
}

func (r *Resolver) held(key linkkey.Key) *Entry {
	if e, _ := r.memory.Get(key.Hash()); e != nil && e.Key == key {
		return e
	}
	return nil
}

func judge(current *ledger.Ledger, domain *wire.Domain, e *Entry) ledger.Verdict {
	verdict := current.Check(e.Key, e.Hash, &e.Link, &e.proof)
	if verdict == ledger.Fresh && e.Position < domain.Flushed {
		return ledger.Stale
	}
	return verdict
}

// maxRefills bounds the look-ups of a link that changes faster than it can be read.
const maxRefills = 4

// Find returns a link, or nil if it did not exist as far as the feed is applied.
// An error means that the edge cannot tell. With unconfirmed set, the feed may
// lag without bound: Redis is then asked whatever the filter says, and nil is never the answer.
func (r *Resolver) Find(domain *wire.Domain, code string, unconfirmed bool) (*Entry, error) {
	key := linkkey.Key{Domain: domain.ID, Code: code}
	hash, current := key.Hash(), r.feed.Ledger()
	var doubtful *Entry
	if e := r.held(key); e != nil {
		switch judge(current, domain, e) {
		case ledger.Fresh:
			r.hits.Inc(0)
			return e, nil
		case ledger.Doubtful:
			doubtful = e
		case ledger.Stale:
			r.counts[memoryStale].Add(1)
		}
	}
	r.counts[memoryMiss].Add(1)
	if tier, absent := r.absent(current, key, hash); absent && !unconfirmed {
		r.counts[tier].Add(1)
		return nil, nil
	}
	e, err := r.lookUp(key, unconfirmed)
	for try := 1; errors.Is(err, errOvertaken) && try < maxRefills; try++ {
		if try > 1 {
			_ = r.feed.Confirm() // the answer may be from an epoch that the edge has not heard of
		}
		e, err = r.lookUp(key, unconfirmed)
	}
	if err != nil && doubtful != nil {
		r.counts[memoryDoubtful].Add(1)
		return doubtful, nil
	}
	return e, err
}

// MayExist is false only for a link that did not exist as far as the feed is applied. It asks nobody.
func (r *Resolver) MayExist(domain *wire.Domain, code string) bool {
	key := linkkey.Key{Domain: domain.ID, Code: code}
	_, absent := r.absent(r.feed.Ledger(), key, key.Hash())
	return !absent
}

// absent reports whether a link is known not to exist, and from which tier.
func (r *Resolver) absent(current *ledger.Ledger, key linkkey.Key, hash uint64) (tier int, absent bool) {
	if !current.MayExist(hash) {
		return filterMiss, true
	}
	a, _ := r.absences.Get(hash)
	return absenceHit, a != nil && a.key == key && current.StillMissing(hash, a.stamp)
}

// Warm loads the most clicked links into memory.
func (r *Resolver) Warm(ctx context.Context) error {
	body, err := r.control.Fetch(ctx, uplink.Call{Path: wire.PathHot, Timeout: 3 * lookupTimeout})
	if err != nil {
		return err
	}
	keys, err := wire.DecodeKeys(body)
	if err != nil {
		return err
	}
	done := make(results, wire.MaxLookupKeys)
	for keys := range slices.Chunk(keys, wire.MaxLookupKeys) {
		for _, key := range keys {
			r.joinLookup(key, false, done)
		}
		for range keys {
			select {
			case <-done:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		r.memory.Wait()
	}
	return nil
}

package resolve

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"pipit/edge/internal/uplink"
	"pipit/shared/batch"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

const (
	maxLookups    = 4096
	workers       = 4 // for each tier
	lookupTimeout = 1500 * time.Millisecond
)

var (
	errShed       = errors.New("too many look-ups are in flight")
	errOvertaken  = errors.New("the link changed while it was read")
	errNotInRedis = errors.New("control is away, and Redis does not have the link")
)

// Waiter hears the end of a look-up, on the goroutine that serves a whole batch of them. It must not wait.
type Waiter interface {
	// LookedUp gets nil and no error for a link that does not exist.
	LookedUp(*Entry, error)
}

// lookup is the one look-up that all requests for a key wait for.
type lookup struct {
	key       linkkey.Key
	redisOnly bool
	waiters   []Waiter // under the resolver's lock, until it ends
	first     [1]Waiter
}

type result struct {
	entry *Entry
	err   error
}

// results is a Waiter with room for all that it waits for.
type results chan result

func (c results) LookedUp(e *Entry, err error) { c <- result{e, err} }

// Fetch asks Redis and then control for a link that is not hot, and does not wait.
func (r *Resolver) Fetch(domain *wire.Domain, code string, waiter Waiter) {
	r.counts[memoryMiss].Add(1)
	r.joinLookup(linkkey.Key{Domain: domain.ID, Code: code}, false, waiter)
}

func (r *Resolver) lookUp(key linkkey.Key, redisOnly bool) (*Entry, error) {
	done := make(results, 1)
	r.joinLookup(key, redisOnly, done)
	got := <-done
	if redisOnly && got.entry == nil && got.err == nil {
		return nil, errNotInRedis // the look-up was another's, and began too early to prove an absence
	}
	return got.entry, got.err
}

// joinLookup begins the key's look-up unless it is in flight. waiter may be nil.
func (r *Resolver) joinLookup(key linkkey.Key, redisOnly bool, waiter Waiter) {
	r.mu.Lock()
	l := r.lookups[key]
	switch {
	case l != nil:
		r.counts[lookupShared].Add(1)
	case len(r.lookups) < maxLookups:
		l = &lookup{key: key, redisOnly: redisOnly}
		l.waiters = l.first[:0]
		r.lookups[key] = l
		r.toRedis <- l // has room for every look-up
	default:
		r.counts[lookupShed].Add(1)
	}
	if l != nil && waiter != nil {
		l.waiters = append(l.waiters, waiter)
	}
	r.mu.Unlock()
	if l == nil && waiter != nil {
		waiter.LookedUp(nil, errShed)
	}
}

// finishLookup ends a look-up if the ledger believes the link, and reports whether it did.
func (r *Resolver) finishLookup(l *lookup, link *wire.Link, outcome int) bool {
	var e *Entry
	if link.State != wire.Missing {
		var err error
		e, err = newEntry(l.key, *link)
		if err != nil {
			r.failLookup(l, err)
			return true
		}
	}
	// No request can join between the check and the end, so none gets a value that was outdated when it arrived.
	r.mu.Lock()
	believed := r.keep(l.key, link.Stamp, e)
	if believed {
		delete(r.lookups, l.key)
	}
	r.mu.Unlock()
	if believed {
		r.counts[outcome].Add(1)
		l.tell(e, nil)
	}
	return believed
}

// keep caches an entry, or with none the key's absence, unless the ledger knows better.
func (r *Resolver) keep(key linkkey.Key, stamp wire.Stamp, e *Entry) bool {
	current, hash := r.feed.Ledger(), key.Hash()
	if e == nil {
		if !current.StillMissing(hash, stamp) {
			return false
		}
		a := &absence{key, stamp}
		r.absences.Set(hash, a, a.cost())
		return true
	}
	domain := r.feed.Domains().ByID(key.Domain)
	if domain != nil && stamp.Position < domain.Flushed || !current.Admit(key, hash, &e.Link, &e.proof) {
		return false
	}
	r.memory.Set(hash, e, e.cost())
	return true
}

func (r *Resolver) failLookup(l *lookup, err error) {
	r.mu.Lock()
	delete(r.lookups, l.key)
	r.mu.Unlock()
	l.tell(nil, err)
}

func (l *lookup) tell(e *Entry, err error) {
	for _, waiter := range l.waiters {
		waiter.LookedUp(e, err)
	}
}

// Run answers look-ups until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { r.refetchEdits(ctx) })
	running.Go(func() {
		batch.Drain(ctx, r.toRedis, workers, 256, func(lookups []*lookup) { r.askRedis(ctx, lookups) })
	})
	batch.Drain(ctx, r.toControl, workers, wire.MaxLookupKeys, func(lookups []*lookup) { r.askControl(ctx, lookups) })
	running.Wait()
}

func keysOf(lookups []*lookup) []linkkey.Key {
	keys := make([]linkkey.Key, len(lookups))
	for i, l := range lookups {
		keys[i] = l.key
	}
	return keys
}

func (r *Resolver) askRedis(ctx context.Context, lookups []*lookup) {
	found, err := r.redis.Get(ctx, keysOf(lookups))
	for i, l := range lookups {
		switch {
		case err != nil:
			r.counts[redisError].Add(1)
		case found[i].Link.State == wire.Missing:
			r.counts[redisMiss].Add(1)
		case r.finishLookup(l, &found[i].Link, redisHit):
			continue
		default:
			r.counts[redisStale].Add(1)
		}
		if l.redisOnly {
			r.failLookup(l, errNotInRedis)
		} else {
			r.toControl <- l
		}
	}
}

// askControl takes what a replica has, where the ledger believes it, and asks the primary for the rest.
func (r *Resolver) askControl(ctx context.Context, lookups []*lookup) {
	if stale := r.askAt(ctx, wire.PathLookup, lookups); len(stale) > 0 {
		for _, l := range r.askAt(ctx, wire.PathLookup+"?"+wire.QueryNewest, stale) {
			r.failLookup(l, errOvertaken)
		}
	}
}

func (r *Resolver) askAt(ctx context.Context, path string, lookups []*lookup) (stale []*lookup) {
	links, err := r.fetchLinks(ctx, path, keysOf(lookups))
	for i, l := range lookups {
		if err != nil {
			r.counts[controlError].Add(1)
			r.failLookup(l, err)
			continue
		}
		outcome := controlHit
		if links[i].State == wire.Missing {
			outcome = controlMiss
		}
		if !r.finishLookup(l, &links[i], outcome) {
			r.counts[controlStale].Add(1)
			stale = append(stale, l)
		}
	}
	return stale
}

func (r *Resolver) fetchLinks(ctx context.Context, path string, keys []linkkey.Key) ([]wire.Link, error) {
	body, err := r.control.Fetch(ctx, uplink.Call{Path: path, Body: wire.AppendKeys(nil, keys), Timeout: lookupTimeout})
	if err != nil {
		return nil, err
	}
	links, err := wire.DecodeLinks(body)
	if err == nil && len(links) != len(keys) {
		err = fmt.Errorf("control answered %d keys with %d links", len(keys), len(links))
	}
	return links, err
}

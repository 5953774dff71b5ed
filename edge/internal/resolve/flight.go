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
	maxFlights     = 4096
	workers        = 4 // for each tier
	lookupPatience = 1500 * time.Millisecond
)

var (
	errShed       = errors.New("too many look-ups are in flight")
	errOvertaken  = errors.New("the link changed while it was read")
	errNotInRedis = errors.New("control is away, and Redis does not have the link")
)

// flight is the one look-up that all requests for a key wait for.
type flight struct {
	key       linkkey.Key
	redisOnly bool
	done      chan struct{}
	entry     *Entry
	err       error
}

func (r *Resolver) fly(key linkkey.Key, redisOnly bool) (*Entry, error) {
	f := r.board(key, redisOnly)
	if <-f.done; redisOnly && f.entry == nil && f.err == nil {
		return nil, errNotInRedis // the flight was another's, and began too early to prove an absence
	}
	return f.entry, f.err
}

func (r *Resolver) board(key linkkey.Key, redisOnly bool) *flight {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := r.flights[key]; f != nil {
		r.counts[flightShared].Add(1)
		return f
	}
	f := &flight{key: key, redisOnly: redisOnly, done: make(chan struct{})}
	if len(r.flights) == maxFlights {
		r.counts[flightShed].Add(1)
		f.err = errShed
		close(f.done)
		return f
	}
	r.flights[key] = f
	r.toRedis <- f // has room for every flight
	return f
}

// land ends a flight if the ledger believes the link, and reports whether it did.
// No request can board between the check and the end, so none gets a value that
// was outdated when it arrived.
func (r *Resolver) land(f *flight, link *wire.Link) bool {
	var (
		current = r.feed.Ledger()
		hash    = f.key.Hash()
		e       *Entry
		err     error
	)
	if link.State != wire.Missing {
		e, err = newEntry(f.key, *link)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch domain := r.feed.Domains().ByID(f.key.Domain); {
	case err != nil:
		f.err = err
	case current != r.feed.Ledger():
		return false
	case e == nil:
		if !current.StillMissing(hash, link.Stamp) {
			return false
		}
		a := &absence{f.key, link.Stamp}
		r.absences.Set(hash, a, a.cost())
	case domain != nil && link.Position < domain.Flushed || !current.Admit(f.key, hash, &e.Link, &e.proof):
		return false
	default:
		f.entry = e
		r.memory.Set(hash, e, e.cost())
	}
	delete(r.flights, f.key)
	close(f.done)
	return true
}

func (r *Resolver) abort(f *flight, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f.err = err
	delete(r.flights, f.key)
	close(f.done)
}

// Run answers flights until ctx ends.
func (r *Resolver) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { r.refetchEdits(ctx) })
	running.Go(func() {
		batch.Drain(ctx, r.toRedis, workers, 256, func(flights []*flight) { r.askRedis(ctx, flights) })
	})
	batch.Drain(ctx, r.toControl, workers, wire.MaxLookupKeys, func(flights []*flight) { r.askControl(ctx, flights) })
	running.Wait()
}

func keysOf(flights []*flight) []linkkey.Key {
	keys := make([]linkkey.Key, len(flights))
	for i, f := range flights {
		keys[i] = f.key
	}
	return keys
}

func (r *Resolver) askRedis(ctx context.Context, flights []*flight) {
	found, err := r.redis.Get(ctx, keysOf(flights))
	for i, f := range flights {
		outcome := redisStale
		switch {
		case err != nil:
			outcome = redisError
		case found[i].Link.State == wire.Missing:
			outcome = redisMiss
		case !r.land(f, &found[i].Link):
		case found[i].ClientSide:
			outcome = clientSideHit
		default:
			outcome = redisHit
		}
		r.counts[outcome].Add(1)
		switch {
		case outcome == redisHit || outcome == clientSideHit:
		case f.redisOnly:
			r.abort(f, errNotInRedis)
		default:
			r.toControl <- f
		}
	}
}

// askControl takes what a replica has, where the ledger believes it, and asks the primary for the rest.
func (r *Resolver) askControl(ctx context.Context, flights []*flight) {
	if stale := r.askAt(ctx, wire.PathLookup, flights); len(stale) > 0 {
		for _, f := range r.askAt(ctx, wire.PathLookup+"?"+wire.QueryNewest, stale) {
			r.abort(f, errOvertaken)
		}
	}
}

func (r *Resolver) askAt(ctx context.Context, path string, flights []*flight) (stale []*flight) {
	links, err := r.lookUp(ctx, path, keysOf(flights))
	for i, f := range flights {
		switch {
		case err != nil:
			r.counts[controlError].Add(1)
			r.abort(f, err)
		case !r.land(f, &links[i]):
			r.counts[controlStale].Add(1)
			stale = append(stale, f)
		case links[i].State == wire.Missing:
			r.counts[controlMiss].Add(1)
		default:
			r.counts[controlHit].Add(1)
		}
	}
	return stale
}

func (r *Resolver) lookUp(ctx context.Context, path string, keys []linkkey.Key) ([]wire.Link, error) {
	body, err := r.control.Fetch(ctx, uplink.Call{Path: path, Body: wire.AppendKeys(nil, keys), Patience: lookupPatience})
	if err != nil {
		return nil, err
	}
	links, err := wire.DecodeLinks(body)
	if err == nil && len(links) != len(keys) {
		err = fmt.Errorf("control answered %d keys with %d links", len(keys), len(links))
	}
	return links, err
}

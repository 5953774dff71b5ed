package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

const epoch = 7

// world is a database, a feed that lags, fills that arrive in any order, and a cache that drops and reorders its writes.
type world struct {
	*rand.Rand
	ledger   *Ledger
	keys     []linkkey.Key
	versions map[linkkey.Key]uint32
	feed     []wire.Change // event n is at position n+1
	applied  int
	fills    []*cached
	queued   []*cached
	cache    map[linkkey.Key]*cached
	least    map[linkkey.Key]uint32 // that the edge may still serve
	served   int
}

type cached struct {
	key   linkkey.Key
	link  wire.Link
	proof Proof
}

func (w *world) serve(c *cached) error {
	if c.link.Version < w.least[c.key] {
		return fmt.Errorf("served %v at version %d after knowing version %d", c.key, c.link.Version, w.least[c.key])
	}
	w.least[c.key] = c.link.Version
	w.served++
	return nil
}

func take[T any](r *rand.Rand, from *[]T, keep bool) T {
	i := r.IntN(len(*from))
	item := (*from)[i]
	if !keep {
		*from = slices.Delete(*from, i, i+1)
	}
	return item
}

func (w *world) step(believe func(*cached) bool) error {
	key := w.keys[w.IntN(len(w.keys))]
	switch w.IntN(8) {
	case 0:
		w.versions[key]++
		w.feed = append(w.feed, wire.Change{Key: key, Version: w.versions[key]})
	case 1:
		for n := w.IntN(3); n > 0 && w.applied < len(w.feed); n-- {
			change := w.feed[w.applied]
			w.applied++
			w.ledger.Apply(int64(w.applied), []wire.Change{change})
			w.least[change.Key] = max(w.least[change.Key], change.Version)
		}
	case 2:
		if w.versions[key] > 0 {
			w.fills = append(w.fills, &cached{key: key, link: wire.Link{Stamp: wire.Stamp{Epoch: epoch, Position: int64(len(w.feed))}, Version: w.versions[key]}})
		}
	case 3:
		if len(w.fills) == 0 {
			break
		}
		read := take(w.Rand, &w.fills, w.IntN(4) == 0) // one that is kept is a copy in Redis
		if c := (&cached{key: read.key, link: read.link}); w.ledger.Admit(c.key, c.key.Hash(), &c.link, &c.proof) {
			w.queued = append(w.queued, c)
			return w.serve(c)
		}
	case 4:
		if len(w.queued) > 0 {
			if c := take(w.Rand, &w.queued, false); w.IntN(5) > 0 {
				w.cache[c.key] = c
			}
		}
	default:
		if c := w.cache[key]; c != nil && believe(c) {
			return w.serve(c)
		}
	}
	return nil
}

func simulate(seed uint64, checked bool) (served int, err error) {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), versions: map[linkkey.Key]uint32{}, cache: map[linkkey.Key]*cached{}, least: map[linkkey.Key]uint32{}}
	// So small that slots collide and changes are forgotten all the time.
	w.ledger = New(wire.Stamp{Epoch: epoch}, Size{Slots: 1 << w.IntN(4), Recent: 1 + w.IntN(6)})
	for i := range 2 + w.IntN(8) {
		w.keys = append(w.keys, linkkey.Key{Domain: 1, Code: fmt.Sprint("k", i)})
	}
	for i := 0; i < 1500 && err == nil; i++ {
		err = w.step(func(c *cached) bool {
			hash := c.key.Hash()
			return !checked || w.ledger.Holds(hash, &c.proof) || w.ledger.Check(c.key, hash, &c.link, &c.proof) == Fresh
		})
	}
	return w.served, err
}

func TestAnEdgeNeverServesAnOlderVersionThanItKnows(t *testing.T) {
	total := 0
	for seed := range uint64(400) {
		served, err := simulate(seed, true)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		total += served
	}
	if total < 20_000 {
		t.Errorf("only %d values were served, so the ledger refuses too much", total)
	}
}

func TestTheSimulationFailsWithoutTheCheckOnRead(t *testing.T) {
	if _, err := simulate(1, false); err == nil {
		t.Error("no stale value was served")
	}
}

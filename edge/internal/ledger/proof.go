package ledger

import (
	"sync/atomic"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Proof says how far into the feed a cached link is known to be true.
type Proof struct {
	ledger uint64 // its serial
	upTo   atomic.Int64
}

// Verdict is what a cached link is worth.
type Verdict int

// The verdicts.
const (
	Fresh Verdict = iota
	// Doubtful is not known to have changed, and serves only while it cannot be replaced.
	Doubtful
	Stale
)

// Admit checks a link that has come from Redis or control, and fills in its proof.
func (l *Ledger) Admit(key linkkey.Key, hash uint64, link *wire.Link, proof *Proof) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	foreign := l.epoch != 0 && link.Epoch != l.epoch
	if foreign || link.Position < l.floor.Load() || l.outdated(key, hash, link.Version, link.Position) {
		return false
	}
	// A value from ahead of the feed must beat any older one that is cached or on its way.
	if link.Position > l.applied && link.Version > max(1, l.recent[key].version) {
		l.remember(key, hash, change{link.Version, link.Position}, l.applied+1)
	}
	proof.ledger = l.serial
	proof.upTo.Store(l.applied)
	return true
}

func (e *edits) outdated(key linkkey.Key, hash uint64, version uint32, position int64) bool {
	return position < e.forgotten[hash%uint64(len(e.forgotten))] || version < e.recent[key].version
}

// Holds is the quick part of Check: true means fresh. It takes no lock.
func (l *Ledger) Holds(hash uint64, proof *Proof) bool {
	upTo := proof.upTo.Load()
	return proof.ledger == l.serial && upTo >= l.floor.Load() &&
		(upTo >= l.lastEdit.Load() || upTo >= l.changed[hash&l.mask].Load())
}

// Check judges a link that Admit has taken, in this ledger or an earlier one.
func (l *Ledger) Check(key linkkey.Key, hash uint64, link *wire.Link, proof *Proof) Verdict {
	own := l.edits
	if proof.ledger != own.serial {
		own = l.previous
	}
	if own == nil || proof.ledger != own.serial {
		return Stale
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	upTo := max(proof.upTo.Load(), link.Position)
	switch {
	case own.outdated(key, hash, link.Version, upTo):
		return Stale
	case own != l.edits || upTo < l.floor.Load():
		return Doubtful
	}
	proof.upTo.Store(l.applied)
	return Fresh
}

// StillMissing reports whether a link that did not exist at a stamp has not been created since.
func (l *Ledger) StillMissing(hash uint64, stamp wire.Stamp) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return stamp.Epoch == l.epoch && stamp.Position >= max(l.joined, l.created[hash%uint64(len(l.created))])
}

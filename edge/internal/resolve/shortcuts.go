package resolve

import (
	"math/bits"
	"sync/atomic"
)

// shortcuts points at entries that Ristretto holds, one for each slot. Reading one takes no lock and writes nothing,
// so cores that serve the same link do not slow each other, and it costs one miss of the CPU's cache instead of five.
// Like any cached value, it is believed only as far as the ledger proves it.
type shortcuts []atomic.Pointer[Entry]

// newShortcuts has a slot for about every fourth link that fits the budget.
func newShortcuts(budget int64) shortcuts {
	return make(shortcuts, 1<<(bits.Len64(uint64(budget/1024))-1))
}

func (s shortcuts) slot(hash uint64) *atomic.Pointer[Entry] { return &s[hash&uint64(len(s)-1)] }

// drop lets go of an entry that has left the cache.
func (s shortcuts) drop(e *Entry) {
	if e != nil {
		s.slot(e.Hash).CompareAndSwap(e, nil)
	}
}

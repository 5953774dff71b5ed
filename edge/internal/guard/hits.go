package guard

import (
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"sync/atomic"
)

const (
	// sketchBits makes 1 MiB. At 100,000 hits a second from as many addresses, a
	// counter gains 23 stray hits a minute, which is too few to hide a scan.
	sketchBits = 18
	// maxHits stops a counter, so that cores do not fight over a very busy address.
	maxHits = 1 << 16
)

// hits counts each network's hits in this turn and the one before. It never counts too few,
// short of maxHits. Until the first turn it counts nothing.
type hits struct{ current atomic.Pointer[sketch] }

type sketch struct {
	turn uint32
	// multiplier is new in each turn, so that no scanner stays behind a busy neighbour.
	multiplier uint64
	counters   *[1 << sketchBits]atomic.Uint32
	previous   *sketch
}

func (s *sketch) counter(addr netip.Addr) *atomic.Uint32 {
	var key uint64
	if addr.Is4() || addr.Is4In6() {
		b := addr.As4()
		key = ^uint64(binary.BigEndian.Uint32(b[:]))
	} else {
		b := addr.As16()
		key = binary.BigEndian.Uint64(b[:8])
	}
	return &s.counters[key*s.multiplier>>(64-sketchBits)]
}

func (h *hits) add(addr netip.Addr) {
	if s := h.current.Load(); s != nil {
		if c := s.counter(addr); c.Load() < maxHits {
			c.Add(1)
		}
	}
}

func (h *hits) count(addr netip.Addr) (count int, turn uint32) {
	current := h.current.Load()
	for s := current; s != nil; s = s.previous {
		count += int(s.counter(addr).Load())
	}
	return count, current.turn
}

// turn forgets the older half of the counts. One goroutine calls it.
func (h *hits) turn() {
	next := &sketch{multiplier: rand.Uint64() | 1, counters: new([1 << sketchBits]atomic.Uint32)}
	if last := h.current.Load(); last != nil {
		next.turn = last.turn + 1
		next.previous = &sketch{multiplier: last.multiplier, counters: last.counters}
	}
	h.current.Store(next)
}

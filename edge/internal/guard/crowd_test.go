package guard

import (
	"net/netip"
	"runtime"
	"testing"

	"pipit/shared/bans"
	"pipit/shared/origin"
)

func heap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMillionsOfAddressesTakeNoMemoryHideNoScanAndEarnNoBan(t *testing.T) {
	g := alone()
	before := heap()
	for n := range 2_000_000 {
		g.Hit(nth(n + 1<<23))
		g.Miss(nth(n), nil)
		if n%20_000 == 0 {
			g.Miss(scanner, nil)
		}
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	if count := g.banned.active(g.now()); count != 1 || !isBanned(g, scanner) {
		t.Errorf("%d bans, want the scanner's alone", count)
	}
}

func TestBansAreBoundedWhileRedisIsAway(t *testing.T) {
	before := heap()
	g := alone()
	for n := range 3 * bans.Capacity {
		g.ban(origin.Network(nth(n)), 0, g.now())
	}
	size := heap() - before
	t.Logf("a full guard takes %d MiB", size>>20)
	if len(g.banned.entries) != bans.Capacity || len(g.banned.unsent) != bans.Capacity || size > 80<<20 {
		t.Errorf("%d bans, %d unsent, in %d bytes", len(g.banned.entries), len(g.banned.unsent), size)
	}
}

func TestAnOrdinaryRequestDoesNotAllocate(t *testing.T) {
	g := alone()
	if allocations := testing.AllocsPerRun(20, func() {
		g.Take(visitor)
		g.Hit(visitor)
		g.Admit(visitor, nil)
		g.Miss(visitor, nil)
	}); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkHit(b *testing.B) {
	g := alone()
	var addrs [4096]netip.Addr
	for n := range addrs {
		addrs[n] = nth(n)
	}
	for n := uint(0); b.Loop(); n++ {
		g.Hit(addrs[n%uint(len(addrs))])
	}
}

func BenchmarkAdmit(b *testing.B) {
	g := alone()
	scan(g, scanner, "", 100)
	for b.Loop() {
		g.Admit(visitor, nil)
	}
}

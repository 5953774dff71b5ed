package guard

import (
	"net/netip"
	"testing"
	"time"
)

func TestAScanIsBannedAndKeepsASmallAllowance(t *testing.T) {
	f := newFleet(t, 1)
	g := f.edges[0]
	if got := scan(g, scanner, "", 1000); got != defaults.ScanLimit+allowance {
		t.Fatalf("%d misses before a refusal", got)
	}
	f.pass(20 * time.Second)
	if wait, ok := miss(g, scanner, nil); ok || wait != 40 {
		t.Errorf("wait %d, admitted %v, want 40 seconds", wait, ok)
	}
	f.pass(40 * time.Second)
	if got := scan(g, scanner, "", 1000); got != allowance {
		t.Errorf("%d look-ups in the next minute", got)
	}
	f.wantBanned(visitor, false)
}

func TestASlowScanIsBannedOverManyEdges(t *testing.T) {
	for _, edges := range []int{1, 2, 4} {
		f := newFleet(t, edges)
		for n := 0; n < 100 && !isBanned(f.edges[0], scanner); n++ {
			scan(f.edges[n%edges], scanner, "", 1)
			f.pass(700 * time.Millisecond) // too slow for one of two edges to see the limit alone
		}
		f.wantBanned(scanner, true)
	}
}

func TestAScanCannotHideInItsIPv6NetworkOrBehindAFewHits(t *testing.T) {
	g, addr := alone(), netip.MustParseAddr("2001:db8::1")
	for range 30 {
		g.Hit(addr)
		addr = addr.Next()
		scan(g, addr, "", 2)
	}
	if !isBanned(g, addr.Next()) || isBanned(g, netip.MustParseAddr("2001:db8:0:1::1")) {
		t.Error("the /64 should be banned, and no other")
	}
}

func TestTyposAndCarriersAreNotBanned(t *testing.T) {
	f, carrier := newFleet(t, 2), netip.MustParseAddr("2001:db8::1")
	for n := range 60 {
		g := f.edges[n%2]
		if n%11 == 0 {
			scan(g, visitor, "", 5)
		}
		for range 150 {
			carrier = carrier.Next()
			g.Hit(carrier)
		}
		scan(g, carrier, "", 100)
		f.pass(5 * time.Second)
		f.wantBanned(visitor, false)
		f.wantBanned(carrier, false)
	}
}

func TestOldHitsStopCounting(t *testing.T) {
	f := newFleet(t, 1)
	for range 1000 {
		f.edges[0].Hit(netip.AddrFrom16(scanner.As16())) // as a dual-stack listener gives it
	}
	f.pass(window)
	scan(f.edges[0], scanner, "", 100)
	f.wantBanned(scanner, false)
	f.pass(window)
	scan(f.edges[0], scanner, "", 100)
	f.wantBanned(scanner, true)
}

func TestBansGrowOverEdgesAndAreForgotten(t *testing.T) {
	f := newFleet(t, 2)
	for i, minutes := range []int{5, 10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440, 5} {
		if i == 11 {
			f.pass(25 * time.Hour)
		}
		scan(f.edges[i%2], scanner, "", 1000)
		f.pass(time.Duration(minutes)*time.Minute - time.Second)
		f.wantBanned(scanner, true)
		f.pass(time.Second)
		f.wantBanned(scanner, false)
	}
}

package guard

import (
	"net/netip"
	"testing"
	"testing/synctest"

	"pipit/shared/origin"
)

// miss makes a look-up that finds nothing, if the guard allows one.
func miss(g *Guard, addr netip.Addr, pass []byte) (retryAfter int, ok bool) {
	lookup, wait := g.Admit(addr, pass)
	lookup.Failed()
	return wait, wait == 0
}

func find(g *Guard, addr netip.Addr, link int) bool {
	lookup, wait := g.Admit(addr, nil)
	lookup.Found(uint64(link))
	return wait == 0
}

func banning(addr netip.Addr) *Guard {
	g := alone()
	g.ban(origin.Network(addr), 0, g.now())
	return g
}

func TestACrowdWithTyposEarnsItsLookUpsUpToACap(t *testing.T) {
	g := banning(visitor)
	for link := range 1000 {
		if !find(g, visitor, link) || link%3 == 0 && scan(g, visitor, "", 1) == 0 {
			t.Fatalf("recipient %d was refused", link)
		}
	}
	if got := scan(g, visitor, "", 1000); got > maxEarned || got < maxEarned-1 {
		t.Errorf("the crowd left %d look-ups to a scanner, want the cap of %d", got, maxEarned)
	}
}

func TestAScannerEarnsOnceFromEachLinkThatItKnows(t *testing.T) {
	const known = 5
	g := banning(scanner)
	for n := range 1000 {
		find(g, scanner, n%known)
	}
	if got := scan(g, scanner, "", 1000); got != allowance+known {
		t.Errorf("%d guesses after replaying %d links, want %d", got, known, allowance+known)
	}
}

func TestARushWaitsForTheLookUpsAheadOfIt(t *testing.T) {
	for _, finds := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			const rush = 500
			g, answer, waits := banning(visitor), make(chan struct{}), make(chan int)
			for link := range uint64(rush) {
				go func() {
					lookup, wait := g.Admit(visitor, nil)
					<-answer
					if finds {
						lookup.Found(link)
					} else {
						lookup.Failed()
					}
					waits <- wait
				}()
			}
			synctest.Wait()
			close(answer)
			admitted := 0
			for range rush {
				if <-waits == 0 {
					admitted++
				}
			}
			if finds && admitted != rush || !finds && admitted != allowance {
				t.Errorf("finding links: %v; %d of %d were admitted", finds, admitted, rush)
			}
		})
	}
}

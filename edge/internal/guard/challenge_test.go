package guard

import (
	"net/netip"
	"testing"
	"time"

	"pipit/shared/origin"
)

func bannedFleet(t *testing.T) (f *fleet, a, b *Guard) {
	f = newFleet(t, 2)
	scan(f.edges[0], scanner, "", 1000)
	f.pass(0)
	scan(f.edges[1], scanner, "", 1000)
	return f, f.edges[0], f.edges[1]
}

func TestAPassWorksOnEveryEdgeForItsHolderAlone(t *testing.T) {
	f, a, b := bannedFleet(t)
	scan(a, visitor, "", 1000)
	c := a.Challenge(scanner)
	pass, lifetime, ok := b.Redeem(scanner, c.Token, solve(c))
	if !ok || lifetime != time.Hour || scan(a, scanner, pass, 5) != 5 || scan(b, scanner, pass, 5) != 5 {
		t.Fatalf("redeemed: %v for %v, or the pass was refused", ok, lifetime)
	}
	if scan(a, scanner, "", 1)+scan(a, scanner, c.Token, 1)+scan(a, visitor, pass, 1) != 0 {
		t.Error("admitted with no pass, a token, or another network's pass")
	}
	f.pass(lifetime)
	if got := scan(a, scanner, pass, 1000); got != defaults.ScanLimit+allowance {
		t.Errorf("%d misses with an expired pass", got)
	}
}

func TestBadAnswersAreRefused(t *testing.T) {
	g, foreign, later := alone(), alone(), alone()
	foreign.sealer = newSealer("another " + secret)
	later.now = func() time.Time { return g.now().Add(challengeLifetime) }
	c := g.Challenge(scanner)
	answer, wrong := solve(c), "x"
	for solves(c.Token, wrong, c.Difficulty) {
		wrong += "x"
	}
	for name, try := range map[string]struct {
		edge          *Guard
		addr          netip.Addr
		token, answer string
	}{
		"right":           {g, scanner, c.Token, answer},
		"wrong":           {g, scanner, c.Token, wrong},
		"made easier":     {g, scanner, "AQA" + c.Token[3:], answer},
		"another network": {g, visitor, c.Token, answer},
		"another secret":  {foreign, scanner, c.Token, answer},
		"late":            {later, scanner, c.Token, answer},
	} {
		if _, _, ok := try.edge.Redeem(try.addr, try.token, try.answer); ok != (name == "right") {
			t.Errorf("%s: accepted %v", name, ok)
		}
	}
}

func TestAPassThatScansIsSpentOnEveryEdge(t *testing.T) {
	f, a, b := bannedFleet(t)
	c := a.Challenge(scanner)
	answer := solve(c)
	pass, _, _ := a.Redeem(scanner, c.Token, answer)
	misses := 0
	for n := range 100 {
		misses += scan(f.edges[n%2], scanner, pass, 1)
		f.pass(0)
	}
	if misses < passMisses || misses > passMisses+1 {
		t.Errorf("the pass gave %d misses, want about %d", misses, passMisses)
	}
	if _, _, ok := b.Redeem(scanner, c.Token, answer); ok {
		t.Error("the same work earned another pass")
	}
}

func TestSpentPassesRaiseThePrice(t *testing.T) {
	g := alone()
	scan(g, scanner, "", 1000)
	for range passesPerDouble {
		if got := scan(g, scanner, earnPass(t, g, scanner), 1000); got != passMisses {
			t.Fatalf("a pass gave %d misses", got)
		}
	}
	if a, b := g.Challenge(scanner).Difficulty, g.Challenge(visitor).Difficulty; a != baseDifficulty+1 || b != baseDifficulty {
		t.Errorf("difficulty %d for the scanner and %d for others", a, b)
	}
}

// easy seals a ticket that any answer solves.
func easy(g *Guard, use purpose) string {
	return g.sealer.seal(use, origin.Network(scanner), ticket{expires: g.now().Add(time.Minute)})
}

func FuzzToken(f *testing.F) {
	g := alone()
	genuine := easy(g, forChallenge)
	for _, seed := range []string{genuine, genuine + "\n", genuine[:39] + "\n", easy(g, forPass), ""} {
		f.Add(seed, "answer")
	}
	f.Fuzz(func(t *testing.T, token, answer string) {
		if _, _, ok := g.Redeem(scanner, token, answer); ok != (token == genuine && len(answer) <= maxAnswer) {
			t.Errorf("%q, %q: accepted %v", token, answer, ok)
		}
	})
}

func FuzzPass(f *testing.F) {
	g := alone()
	scan(g, scanner, "", 1000)
	genuine := easy(g, forPass)
	for _, seed := range []string{genuine, genuine + "=", genuine[:38] + "\r\n", easy(g, forChallenge), ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, pass []byte) {
		if _, ok := miss(g, scanner, pass); ok != (string(pass) == genuine) {
			t.Errorf("%q: admitted %v", pass, ok)
		}
	})
}

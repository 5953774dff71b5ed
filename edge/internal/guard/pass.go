package guard

import (
	"net/netip"
	"time"
)

// PassCookie names the cookie that carries a pass.
const PassCookie = "pipit_pass"

const (
	passLifetime = time.Hour
	// passMemory outlasts every pass that one challenge can give.
	passMemory = passLifetime + challengeLifetime
	// passMisses is how many misses spend a pass.
	passMisses = 20
	maxPasses  = 1 << 15
)

func (g *Guard) honours(network netip.Prefix, pass []byte, now time.Time) bool {
	t, ok := g.sealer.open(forPass, network, pass, now)
	return ok && !g.spent(t.id, now)
}

func (g *Guard) spent(id ticketID, now time.Time) bool {
	return g.passes != nil && g.passes.misses(id, now.UnixNano()) >= passMisses
}

// chargePass counts a miss from a banned network against its pass, if it has one.
func (g *Guard) chargePass(network netip.Prefix, pass []byte, now time.Time) {
	t, ok := g.sealer.open(forPass, network, pass, now)
	if !ok {
		return
	}
	g.passes.update(t.id, now.UnixNano(), int64(passMemory), func(r *row[ticketID, struct{}]) {
		if r.misses >= passMisses {
			return
		}
		r.misses++
		if r.misses == passMisses {
			g.noteSpent(network)
		}
		if g.report(subject{network: network, pass: t.id, isPass: true}, r.misses-r.sent) {
			r.sent = r.misses
		}
	})
}

// raisePass adds what other edges have counted against a pass.
func (g *Guard) raisePass(network netip.Prefix, id ticketID, total int) {
	g.passes.update(id, g.now().UnixNano(), int64(passMemory), func(r *row[ticketID, struct{}]) {
		if total <= r.sent || r.misses >= passMisses {
			return
		}
		r.misses, r.sent = r.misses+total-r.sent, total
		if r.misses >= passMisses {
			g.noteSpent(network)
		}
	})
}

func (g *Guard) noteSpent(network netip.Prefix) {
	g.metrics.spent.Inc()
	if e := g.banned.find(network); e != nil {
		e.spentPasses.Add(1)
	}
}

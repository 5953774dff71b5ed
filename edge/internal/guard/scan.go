package guard

import (
	"log/slog"
	"net/netip"
	"time"
)

const (
	maxTallies = 1 << 17
	// typos is how many misses in a window are not worth telling Redis about.
	typos = 2
)

// tally counts a network's misses over the same two turns as its hits, so that they compare.
type tally struct {
	lastBan           int64 // the serial of the ban that these misses came after
	turn              uint32
	current, previous int32
}

func (t *tally) add(turn uint32) int {
	switch {
	case turn == t.turn+1:
		t.turn, t.current, t.previous = turn, 0, t.current
	case turn > t.turn:
		t.turn, t.current, t.previous = turn, 0, 0
	}
	t.current++
	return int(t.current) + int(t.previous)
}

// chargeNetwork counts a miss of a network that is not banned.
func (g *Guard) chargeNetwork(network netip.Prefix, lastBan int64, now time.Time) {
	hits, turn := g.hits.count(network.Addr())
	var scanning bool
	g.tallies.update(network, now.UnixNano(), int64(window), func(r *row[netip.Prefix, tally]) {
		if r.more.lastBan != lastBan { // what led to one ban does not count towards the next
			r.misses, r.sent, r.more = 0, 0, tally{lastBan: lastBan}
		}
		r.misses++
		if r.more.add(turn) <= hits {
			r.sent = r.misses // other edges hear only of misses that hits do not outweigh
			return
		}
		scanning = r.misses >= g.config.ScanLimit
		if !scanning && r.misses > typos && g.report(subject{network: network, lastBan: lastBan}, r.misses-r.sent) {
			r.sent = r.misses
		}
	})
	if scanning {
		g.ban(network, lastBan, now)
	}
}

func (g *Guard) ban(network netip.Prefix, lastBan int64, now time.Time) {
	if b, ok := g.banned.begin(network, lastBan, now); ok {
		g.metrics.bans.Inc()
		// Not at Info: a botnet would fill the log.
		slog.Debug("banned an address that mostly misses", "address", b.Address, "until", b.Until, "strikes", b.Strikes)
	}
}

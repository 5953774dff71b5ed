package guard

import (
	"context"
	"net/netip"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/shared/bans"
	"pipit/shared/origin"
	"pipit/shared/ratelimit"
	"pipit/shared/redisconn"
)

// window is the span of the scan limit, the allowance and the plain rate limit.
const window = time.Minute

// Guard is safe for concurrent use.
type Guard struct {
	config  Config
	now     func() time.Time
	sealer  sealer
	limiter *ratelimit.Limiter
	metrics metrics

	hits    hits
	tallies *table[netip.Prefix, tally]
	passes  *table[ticketID, struct{}]
	finds   *table[uint64, struct{}] // by a hash of the network and the link
	banned  banList
	reports chan report

	// Only Run uses these.
	store    *bans.Store
	position bans.Position
	turned   time.Time
}

// New returns a guard for a valid Config. All edges must have the same secret.
func New(config Config, redis *redisconn.Conn, secret string, registry prometheus.Registerer) *Guard {
	g := &Guard{
		config:  config,
		now:     time.Now,
		sealer:  newSealer(secret),
		limiter: ratelimit.New(redis),
		banned:  banList{entries: map[netip.Prefix]*entry{}, unsent: map[netip.Prefix]struct{}{}},
		reports: make(chan report, bans.Batch),
		store:   bans.New(redis),
	}
	if config.ScanLimit > 0 {
		g.hits.turn()
		g.tallies = newTable[netip.Prefix, tally](maxTallies)
		g.passes = newTable[ticketID, struct{}](maxPasses)
		g.finds = newTable[uint64, struct{}](maxFinds)
	}
	g.metrics = newMetrics(registry, func() int { return g.banned.active(g.now()) })
	return g
}

// Hit notes a request for a link that exists. It takes no lock, reads no clock and does not allocate.
func (g *Guard) Hit(addr netip.Addr) { g.hits.add(addr) }

// MayRefuse is false for an address that Admit would surely let pass.
func (g *Guard) MayRefuse(addr netip.Addr) bool { return g.banned.find(origin.Network(addr)) != nil }

// Admit lets a request look up a link that is not hot, or else returns how many seconds to wait, which is never 0.
// pass is the value of PassCookie, if any. It is not kept.
func (g *Guard) Admit(addr netip.Addr, pass []byte) (lookup Lookup, retryAfter int) {
	network := origin.Network(addr)
	e := g.banned.find(network)
	if e == nil {
		return Lookup{}, 0
	}
	now := g.now()
	if !e.Active(now) || g.honours(network, pass, now) {
		return Lookup{}, 0
	}
	wait := min(e.lookups.take(now), e.Until.Sub(now))
	if wait == 0 {
		return Lookup{g, e}, 0
	}
	g.metrics.refusedBanned.Inc()
	return Lookup{}, int((wait + time.Second - 1) / time.Second)
}

// Miss notes a request that was answered with 404.
func (g *Guard) Miss(addr netip.Addr, pass []byte) {
	if g.config.ScanLimit == 0 || !addr.IsValid() {
		return
	}
	network, now := origin.Network(addr), g.now()
	if last := g.banned.find(network); last != nil && last.Active(now) {
		g.chargePass(network, pass, now)
	} else {
		g.chargeNetwork(network, last.serial(), now)
	}
}

// LimitsRate reports whether Take can wait.
func (g *Guard) LimitsRate() bool { return g.config.AddressRateLimit > 0 }

// Take counts a request against the plain rate limit. If that is on, it waits for Redis.
func (g *Guard) Take(addr netip.Addr) (retryAfter int, ok bool) {
	if !g.LimitsRate() {
		return 0, true
	}
	rate := ratelimit.Rate{Limit: int64(g.config.AddressRateLimit), Window: window}
	result := g.limiter.Take(context.Background(), "visitor:"+origin.Network(addr).String(), rate)
	if result.Allowed {
		return 0, true
	}
	g.metrics.refusedRate.Inc()
	return result.ResetSeconds(), false
}

package guard

import (
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/shared/bans"
	"pipit/shared/redisconn"
	"pipit/shared/redisconn/redistest"
)

const secret = "0123456789abcdef0123456789abcdef"

var (
	defaults = Config{ScanLimit: 60}
	scanner  = netip.MustParseAddr("192.0.2.1")
	visitor  = netip.MustParseAddr("192.0.2.2")
)

// fleet is edges on one Redis and one clock, whose background work the test runs.
type fleet struct {
	*testing.T
	server *redistest.Server
	redis  *redisconn.Conn
	edges  []*Guard
	now    time.Time
}

func newFleet(t *testing.T, edges int) *fleet {
	f := &fleet{T: t, server: redistest.Start(t), now: time.Now().Truncate(time.Second)}
	f.redis = f.server.Connect(t)
	for range edges {
		f.add(defaults)
	}
	f.pass(0)
	return f
}

func (f *fleet) add(config Config) *Guard {
	g := New(config, f.redis, secret, prometheus.NewRegistry())
	g.now = func() time.Time { return f.now }
	f.edges = append(f.edges, g)
	return g
}

// pass moves the clock, and lets news go from any edge to any other.
func (f *fleet) pass(d time.Duration) {
	f.Helper()
	f.now = f.now.Add(d)
	for range 2 {
		for _, g := range f.edges {
			if err := g.step(f.Context()); err != nil {
				f.Fatal(err)
			}
		}
	}
}

func (f *fleet) wantBanned(addr netip.Addr, want bool) {
	f.Helper()
	for i, g := range f.edges {
		if got := isBanned(g, addr); got != want {
			f.Fatalf("edge %d: %s banned: %v, want %v", i, addr, got, want)
		}
	}
}

func (f *fleet) list() []bans.Ban {
	f.Helper()
	list, _, err := bans.New(f.redis).List(f.Context(), "", 100)
	if err != nil {
		f.Fatal(err)
	}
	return list
}

func (f *fleet) lift(addr netip.Addr) {
	f.Helper()
	if found, err := bans.New(f.redis).Lift(f.Context(), netip.PrefixFrom(addr, 32)); !found || err != nil {
		f.Fatalf("lift: %v, %v", found, err)
	}
}

// alone returns a guard that needs no Redis, and whose clock stands still.
func alone() *Guard {
	g, now := New(defaults, nil, secret, nil), time.Unix(1_900_000_000, 0)
	g.now = func() time.Time { return now }
	return g
}

func isBanned(g *Guard, addr netip.Addr) bool {
	network, _ := bans.ParseNetwork(addr.String())
	e := g.banned.find(network)
	return e != nil && e.Active(g.now())
}

// scan asks for missing links as a handler would, and returns how many got a 404 before the first refusal.
func scan(g *Guard, addr netip.Addr, pass string, most int) int {
	for n := range most {
		if _, ok := miss(g, addr, []byte(pass)); !ok {
			return n
		}
		g.Miss(addr, []byte(pass))
	}
	return most
}

func solve(c Challenge) string {
	for n := 0; ; n++ {
		if answer := strconv.Itoa(n); solves(c.Token, answer, c.Difficulty) {
			return answer
		}
	}
}

func earnPass(t *testing.T, g *Guard, addr netip.Addr) string {
	t.Helper()
	c := g.Challenge(addr)
	pass, _, ok := g.Redeem(addr, c.Token, solve(c))
	if !ok {
		t.Fatal("a right answer was refused")
	}
	return pass
}

func nth(n int) netip.Addr { return netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}) }

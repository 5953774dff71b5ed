package guard

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
)

func TestALiftReachesEveryEdgeAndStartsAfresh(t *testing.T) {
	f := newFleet(t, 2)
	scan(f.edges[0], scanner, "", 1000)
	f.pass(0)
	f.wantBanned(scanner, true)
	f.lift(scanner)
	f.pass(0)
	scan(f.edges[0], scanner, "", 10)
	scan(f.edges[1], scanner, "", 10)
	f.pass(0)
	f.wantBanned(scanner, false)
	scan(f.edges[1], scanner, "", 1000)
	f.pass(0)
	f.wantBanned(scanner, true)
	if list := f.list(); len(list) != 1 || list[0].Strikes != 1 {
		t.Errorf("listed %v, want a first strike", list)
	}
}

func TestAFlushLosesNeitherBansNorLifts(t *testing.T) {
	f := newFleet(t, 2)
	scan(f.edges[0], scanner, "", 1000)
	scan(f.edges[0], visitor, "", 1000)
	f.pass(0)
	f.lift(visitor)
	if err := f.edges[1].step(t.Context()); err != nil { // the first edge misses the lift
		t.Fatal(err)
	}
	if err := f.redis.Do(t.Context(), func(ctx context.Context, client rueidis.Client) error {
		return client.Do(ctx, client.B().Flushall().Build()).Error()
	}); err != nil {
		t.Fatal(err)
	}
	f.add(defaults)
	f.pass(0)
	f.wantBanned(scanner, true)
	f.wantBanned(visitor, false)
	if list := f.list(); len(list) != 1 || list[0].Address != scanner.String() {
		t.Errorf("listed %v", list)
	}
}

func TestAnEdgeBansWithoutRedisAndTellsLater(t *testing.T) {
	f := newFleet(t, 2)
	f.server.Stop()
	scan(f.edges[0], scanner, "", 1000)
	if err := f.edges[0].step(t.Context()); err == nil || !isBanned(f.edges[0], scanner) {
		t.Fatalf("want an error and a ban, got %v", err)
	}
	var err error
	if f.server.Process, err = f.server.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.server.Stop)
	await(f, func() bool {
		for _, g := range f.edges {
			_ = g.step(t.Context()) // fails until the breaker has closed
		}
		return isBanned(f.edges[1], scanner)
	})
}

func await(f *fleet, ready func() bool) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 10*time.Second)
	defer cancel()
	if err := f.server.Await(ctx, ready); err != nil {
		f.Fatal(err)
	}
}

func TestRunningEdgesShareBansAndLifts(t *testing.T) {
	f := newFleet(t, 2)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	for _, g := range f.edges {
		running.Go(func() { g.Run(t.Context()) })
	}
	for range 4 {
		running.Go(func() { f.edges[0].Hit(scanner); scan(f.edges[0], scanner, "", 16) })
	}
	await(f, func() bool { return isBanned(f.edges[1], scanner) && isBanned(f.edges[0], scanner) })
	if list := f.list(); len(list) != 1 || list[0].Strikes != 1 {
		t.Errorf("listed %v, want a first strike", list)
	}
	f.lift(scanner)
	await(f, func() bool { return !isBanned(f.edges[0], scanner) && !isBanned(f.edges[1], scanner) })
}

func TestTheRateLimitIsShared(t *testing.T) {
	f := newFleet(t, 0)
	edges := []*Guard{f.add(Config{AddressRateLimit: 4}), f.add(Config{AddressRateLimit: 4})}
	for n := range 6 {
		if wait, ok := edges[n%2].Take(scanner); ok != (n < 4) || ok != (wait == 0) || wait > 60 {
			t.Errorf("request %d: wait %d, allowed %v", n, wait, ok)
		}
	}
	if _, ok := edges[0].Take(visitor); !ok {
		t.Error("another address was refused")
	}
}

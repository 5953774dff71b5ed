package bans

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/redisconn/redistest"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newStore(t *testing.T) *Store {
	s := New(redistest.Start(t).Connect(t))
	s.now = func() time.Time { return start }
	return s
}

func numbered(n int, length time.Duration) Ban {
	return Of(netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}), 32), start, start.Add(length), 1)
}

func put(t *testing.T, s *Store, list ...Ban) {
	t.Helper()
	for batch := range slices.Chunk(list, Batch) {
		if err := s.Put(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
}

func follow(t *testing.T, s *Store, after Position) Changes {
	t.Helper()
	changes, err := s.Follow(t.Context(), after)
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

func wantList(t *testing.T, s *Store, want ...Ban) {
	t.Helper()
	var got []Ban
	for cursor := ""; ; {
		page, next, err := s.List(t.Context(), cursor, 70)
		if err != nil || len(page) > 70 {
			t.Fatalf("%d bans, %v", len(page), err)
		}
		if got, cursor = append(got, page...), next; next == "" {
			break
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("listed %v, want %v", got, want)
	}
}

func send(t *testing.T, s *Store, words ...string) {
	t.Helper()
	if err := s.redis.Do(t.Context(), func(ctx context.Context, client rueidis.Client) error {
		return client.Do(ctx, client.B().Arbitrary(words...).Build()).Error()
	}); err != nil {
		t.Fatal(err)
	}
}

func TestPagesHoldEachBanInForceOnce(t *testing.T) {
	s := newStore(t)
	var want []Ban
	for n := range 1500 {
		b := numbered(n, time.Duration(n/100)*time.Hour) // many end together, and the first have ended
		b.Lifted = n >= 700 && n < 1300
		if put(t, s, b); b.Active(start) {
			want = append(want, b)
		}
	}
	slices.SortFunc(want, func(a, b Ban) int { return slices.Compare([]byte(b.record()), []byte(a.record())) })
	wantList(t, s, want...)
	if _, _, err := s.List(t.Context(), "1AAAA", 1); !errors.Is(err, ErrCursor) {
		t.Errorf("a bad cursor gave %v", err)
	}
}

func TestALiftOutlivesStaleCopiesButNotANewBan(t *testing.T) {
	s, b := newStore(t), numbered(1, time.Hour)
	put(t, s, b, numbered(2, -time.Hour))
	for i, network := range []netip.Prefix{b.Network, b.Network, numbered(2, 0).Network, numbered(3, 0).Network} {
		if found, err := s.Lift(t.Context(), network); err != nil || found != (i == 0) {
			t.Fatalf("lift %d: %v, %v", i, found, err)
		}
	}
	put(t, s, b)
	wantList(t, s)
	again := Of(b.Network, start.Add(time.Millisecond), start.Add(time.Minute), 1)
	put(t, s, again, b)
	wantList(t, s, again)
}

func TestTheListIsBounded(t *testing.T) {
	s := newStore(t)
	s.capacity = 2
	put(t, s, numbered(1, 3*time.Hour), numbered(2, time.Hour), numbered(3, 2*time.Hour))
	wantList(t, s, numbered(1, 3*time.Hour), numbered(3, 2*time.Hour))
	s.now = func() time.Time { return start.Add(Memory + 150*time.Minute) }
	if left := follow(t, s, Position{}).Bans; !slices.Equal(left, []Ban{numbered(1, 3*time.Hour)}) {
		t.Errorf("a day later there is %v", left)
	}
}

func TestAFollowerGetsEachChangeOnce(t *testing.T) {
	s := newStore(t)
	changes := follow(t, s, Position{})
	var want, got []Ban
	for n := range 2*Batch + 1 {
		want = append(want, numbered(n, time.Hour))
	}
	put(t, s, want...)
	for range 4 {
		if changes = follow(t, s, changes.Next); changes.Lost {
			t.Fatal("nothing was lost")
		}
		got = append(got, changes.Bans...)
	}
	if !slices.Equal(got, want) || changes.More {
		t.Errorf("%d changes of %d, more: %v", len(got), len(want), changes.More)
	}
}

func TestAFollowerLearnsOfEachKindOfLoss(t *testing.T) {
	s := newStore(t)
	keys := listKeys(s.redis.Prefix())
	losses := [][]string{{"FLUSHALL"}, {"HSET", keys[headKey], "position", "1"}}
	for _, key := range keys {
		losses = append(losses, []string{"DEL", key})
	}
	for n, loss := range losses {
		put(t, s, numbered(n, time.Hour))
		before := follow(t, s, Position{}).Next
		if send(t, s, loss...); !follow(t, s, before).Lost {
			t.Errorf("%v went unnoticed", loss)
		}
	}
}

func TestMoreMissesDoNotProlongACount(t *testing.T) {
	s := newStore(t)
	if _, err := s.AddMisses(t.Context(), []Misses{{"a", 1, time.Minute}, {"a", 1, time.Hour}}); err != nil {
		t.Fatal(err)
	}
	var left int64
	err := s.redis.Do(t.Context(), func(ctx context.Context, client rueidis.Client) (err error) {
		left, err = client.Do(ctx, client.B().Ttl().Key("pipit:bans:1:misses:a").Build()).AsInt64()
		return err
	})
	if err != nil || left < 1 || left > 60 {
		t.Errorf("the count lasts %d seconds, %v", left, err)
	}
}

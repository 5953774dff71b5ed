package linkcache

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/linkkey"
	"pipit/shared/redisconn/redistest"
	"pipit/shared/wire"
)

var keys = []linkkey.Key{{Domain: 1, Code: "café"}}

func link(epoch int64, version uint32, position int64) wire.Link {
	return wire.Link{
		Stamp: wire.Stamp{Epoch: epoch, Position: position}, Version: version,
		State: wire.Live, URL: fmt.Sprintf("https://example.com/%d", version),
	}
}

func put(t *testing.T, c *Cache, l wire.Link) {
	t.Helper()
	if err := c.Put(t.Context(), keys, []wire.Link{l}); err != nil {
		t.Error(err)
	}
}

func get(t *testing.T, c *Cache) Found {
	t.Helper()
	found, err := c.Get(t.Context(), keys)
	if err != nil {
		t.Fatal(err)
	}
	return found[0]
}

// raw runs a command on the link's key.
func raw(t *testing.T, c *Cache, name string, args ...string) (result rueidis.RedisResult) {
	t.Helper()
	err := c.redis.Do(t.Context(), func(ctx context.Context, client rueidis.Client) error {
		result = client.Do(ctx, client.B().Arbitrary(name).Keys(RedisKey(keys[0])).Args(args...).Build())
		return result.NonRedisError()
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func stored(t *testing.T, c *Cache) wire.Link {
	t.Helper()
	value, _ := raw(t, c, "GET").AsBytes()
	l, _ := wire.DecodeLink(value)
	return l
}

func TestPutNeverOverwritesANewerVersion(t *testing.T) {
	c := New(redistest.Start(t).Connect(t))
	held := link(-1, 256, 1<<40)
	for name, step := range map[string]struct {
		offered wire.Link
		wins    bool
	}{
		"an older version, read later":  {link(-1, 255, 1<<41), false},
		"the same one, read earlier":    {link(-1, 256, 1<<40-1), false},
		"no such link":                  {wire.Link{Stamp: wire.Stamp{Epoch: -1, Position: 1 << 41}, Version: 300}, false},
		"the same one, read later":      {link(-1, 256, 1<<40+1), true},
		"a newer version, read earlier": {link(-1, 257, 1), true},
		"any version of another epoch":  {link(2, 1, 1), true},
	} {
		raw(t, c, "DEL")
		put(t, c, held)
		put(t, c, step.offered)
		want := held
		if step.wins {
			want = step.offered
		}
		if got := stored(t, c); got != want {
			t.Errorf("%s: Redis has %+v", name, got)
		}
	}
}

func TestTheNewestVersionWinsARace(t *testing.T) {
	c := New(redistest.Start(t).Connect(t))
	const versions = 50
	var writers sync.WaitGroup
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(versions) {
		writers.Go(func() { put(t, c, link(1, uint32(i+1), 9)) })
	}
	writers.Wait()
	if got := stored(t, c); got != link(1, versions, 9) {
		t.Fatalf("Redis has %+v", got)
	}
}

func TestAnUnreadableValueIsAMissAndIsReplaced(t *testing.T) {
	c := New(redistest.Start(t).Connect(t))
	raw(t, c, "SET", "something that is not an encoded link")
	if found := get(t, c); found.Link.State != wire.Missing {
		t.Errorf("got %+v", found)
	}
	put(t, c, link(1, 1, 1))
	if got := stored(t, c); got != link(1, 1, 1) {
		t.Errorf("Redis has %+v", got)
	}
}

func TestOutdatedNamesWhatRedisLacks(t *testing.T) {
	c := New(redistest.Start(t).Connect(t))
	put(t, c, link(1, 2, 5))
	absent := linkkey.Key{Domain: 2, Code: keys[0].Code}
	for _, step := range []struct {
		epoch   int64
		version uint32
		want    []linkkey.Key
	}{
		{1, 1, []linkkey.Key{absent}},
		{1, 2, []linkkey.Key{absent}},
		{1, 3, []linkkey.Key{keys[0], absent}},
		{2, 1, []linkkey.Key{keys[0], absent}},
	} {
		got, err := c.Outdated(t.Context(), step.epoch, []wire.Change{{Key: keys[0], Version: step.version}, {Key: absent, Version: 1}})
		if err != nil || !slices.Equal(got, step.want) {
			t.Errorf("%+v: got %v, %v", step, got, err)
		}
	}
}

func TestLinksExpireAndHotOnesLater(t *testing.T) {
	c := New(redistest.Start(t).Connect(t))
	expect := func(ttl time.Duration) {
		t.Helper()
		seconds, err := raw(t, c, "TTL").AsInt64()
		if got := time.Duration(seconds) * time.Second; err != nil || got < ttl-time.Minute || got > ttl+ttl/4 {
			t.Errorf("TTL is %v, %v; want %v and up to a quarter more", got, err, ttl)
		}
	}
	for version := range uint32(2) { // a new key, then a replaced one
		put(t, c, link(1, 1+version, 1))
		expect(WrittenTTL)
	}
	if err := c.KeepHot(t.Context(), keys); err != nil {
		t.Fatal(err)
	}
	expect(HotTTL)
}

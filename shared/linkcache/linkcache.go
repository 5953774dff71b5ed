// Package linkcache keeps stamped links in Redis. Control writes and edges read.
package linkcache

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/linkkey"
	"pipit/shared/redisconn"
	"pipit/shared/wire"
)

const (
	// WrittenTTL is how long a link stays after it was created or changed.
	WrittenTTL = 48 * time.Hour
	// HotTTL is how long one of the most clicked links stays.
	HotTTL = 14 * 24 * time.Hour
)

// Cache is safe for concurrent use.
type Cache struct {
	// Fallback, if set, can name an epoch. Get then also takes that epoch's links from the keys of the first
	// release, which all installations share: the epoch is what shows a link to be this one's.
	Fallback func() (epoch int64)

	redis     *redisconn.Conn
	templates templates
}

// New returns the link cache in the given Redis.
func New(redis *redisconn.Conn) *Cache { return &Cache{redis: redis} }

// RedisKey returns the name under which the first release keeps a link.
func RedisKey(k linkkey.Key) string { return redisconn.CommonPrefix + "link:" + k.String() }

func name(prefix string, k linkkey.Key) string {
	if prefix == redisconn.CommonPrefix {
		return RedisKey(k)
	}
	return prefix + k.String()
}

// Found is the outcome of reading one key.
type Found struct {
	Link       wire.Link // Missing if Redis has nothing readable
	ClientSide bool      // never set, since every read goes to Redis
}

// Get reads links.
func (c *Cache) Get(ctx context.Context, keys []linkkey.Key) ([]Found, error) {
	found, err := c.get(ctx, c.redis.Prefix(), keys)
	missing := func(f Found) bool { return f.Link.State == wire.Missing }
	if err != nil || c.Fallback == nil || !slices.ContainsFunc(found, missing) {
		return found, err
	}
	epoch := c.Fallback()
	if epoch == 0 {
		return found, nil
	}
	older, err := c.get(ctx, redisconn.CommonPrefix, keys)
	for i := range found {
		if missing(found[i]) && older[i].Link.Epoch == epoch {
			found[i] = older[i]
		}
	}
	return found, err
}

func (c *Cache) get(ctx context.Context, prefix string, keys []linkkey.Key) ([]Found, error) {
	found := make([]Found, len(keys))
	err := c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		commands := make(rueidis.Commands, len(keys))
		for i, k := range keys {
			commands[i] = client.B().Get().Key(name(prefix, k)).Build()
		}
		for i, result := range client.DoMulti(ctx, commands...) {
			value, err := result.AsBytes()
			if ignoreNil(err) != nil {
				return err
			}
			found[i].Link, err = c.decode(ctx, client, prefix, value)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

// Outdated returns the keys of the changes that Redis does not reflect.
func (c *Cache) Outdated(ctx context.Context, epoch int64, changes []wire.Change) (outdated []linkkey.Key, err error) {
	err = c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		commands, prefix := make(rueidis.Commands, len(changes)), c.redis.Prefix()
		for i, change := range changes {
			key := name(prefix, change.Key)
			commands[i] = client.B().Getrange().Key(key).Start(0).End(wire.LinkHeaderSize - 1).Build()
		}
		for i, result := range client.DoMulti(ctx, commands...) {
			header, err := result.AsBytes()
			if err != nil {
				return err
			}
			link, err := wire.DecodeLinkHeader(header)
			if err != nil || link.Epoch != epoch || link.Version < changes[i].Version {
				outdated = append(outdated, changes[i].Key)
			}
		}
		return nil
	})
	return outdated, err
}

// KeepHot gives the links the long TTL.
func (c *Cache) KeepHot(ctx context.Context, keys []linkkey.Key) error {
	return c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		commands, prefix := make(rueidis.Commands, len(keys)), c.redis.Prefix()
		for i, k := range keys {
			commands[i] = client.B().Expire().Key(name(prefix, k)).Seconds(jitter(HotTTL)).Build()
		}
		return firstError(client.DoMulti(ctx, commands...))
	})
}

// jitter spreads a TTL by a quarter, so that a campaign's links do not expire together.
func jitter(ttl time.Duration) int64 { return int64((ttl + rand.N(ttl/4)) / time.Second) }

func firstError(results []rueidis.RedisResult) error {
	for _, result := range results {
		if err := result.Error(); err != nil {
			return err
		}
	}
	return nil
}

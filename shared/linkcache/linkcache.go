// Package linkcache keeps stamped links in Redis. Control writes and edges read.
package linkcache

import (
	"context"
	"math/rand/v2"
	"strconv"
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

	clientSideTTL = time.Minute
)

// Cache is safe for concurrent use.
type Cache struct{ redis *redisconn.Conn }

// New returns the link cache in the given Redis.
func New(redis *redisconn.Conn) *Cache { return &Cache{redis} }

// RedisKey returns the name under which a link is kept.
func RedisKey(k linkkey.Key) string { return "pipit:link:" + k.String() }

// Found is the outcome of reading one key.
type Found struct {
	Link       wire.Link // Missing if Redis has nothing readable
	ClientSide bool      // answered from the client-side cache, with no command
}

// Get reads links through the client-side cache.
func (c *Cache) Get(ctx context.Context, keys []linkkey.Key) ([]Found, error) {
	found := make([]Found, len(keys))
	err := c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		commands := make([]rueidis.CacheableTTL, len(keys))
		for i, k := range keys {
			// A static TTL makes a read two commands, where asking for the key's own would make it five.
			commands[i] = rueidis.CT(client.B().Get().Key(RedisKey(k)).Cache().ToStaticTTL(), clientSideTTL)
		}
		for i, result := range client.DoMultiCache(ctx, commands...) {
			value, err := result.AsBytes()
			if ignoreNil(err) != nil {
				return err
			}
			if link, err := wire.DecodeLink(value); err == nil {
				found[i] = Found{link, result.IsCacheHit()}
			}
		}
		return nil
	})
	return found, err
}

// putNewer stores ARGV[1] unless the value there is of the same epoch and newer.
const putNewer = `
local old = redis.call('GETRANGE', KEYS[1], 0, 20)
if #old == 21 and old:sub(1, 9) == ARGV[1]:sub(1, 9) then
  local oldVersion, oldPosition = struct.unpack('>I4I8', old, 10)
  local version, position = struct.unpack('>I4I8', ARGV[1], 10)
  if oldVersion > version or (oldVersion == version and oldPosition > position) then return 0 end
end
redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
return 1`

// Put stores links, never over a newer version. Missing links are left out.
func (c *Cache) Put(ctx context.Context, keys []linkkey.Key, links []wire.Link) error {
	return c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		// A link that was never edited is seldom there already, and a plain SET NX costs Redis far less than a script.
		var (
			commands, taken rueidis.Commands
			tried           []int
		)
		compare := func(i int) {
			// Not EVALSHA, for which rueidis would first load the script into every node of a cluster, dead ones too.
			taken = append(taken, client.B().Eval().Script(putNewer).Numkeys(1).Key(RedisKey(keys[i])).
				Arg(rueidis.BinaryString(links[i].Append(nil)), strconv.FormatInt(jitter(WrittenTTL), 10)).Build())
		}
		for i := range links {
			switch l := &links[i]; {
			case l.State == wire.Missing:
			case l.Version > 1:
				compare(i)
			default:
				value := rueidis.BinaryString(l.Append(make([]byte, 0, 2*wire.LinkHeaderSize+len(l.URL))))
				commands, tried = append(commands, client.B().Set().Key(RedisKey(keys[i])).Value(value).Nx().ExSeconds(jitter(WrittenTTL)).Build()), append(tried, i)
			}
		}
		for i, result := range client.DoMulti(ctx, commands...) {
			if err := result.Error(); rueidis.IsRedisNil(err) {
				compare(tried[i])
			} else if err != nil {
				return err
			}
		}
		return firstError(client.DoMulti(ctx, taken...))
	})
}

// Outdated returns the keys of the changes that Redis does not reflect.
func (c *Cache) Outdated(ctx context.Context, epoch int64, changes []wire.Change) (outdated []linkkey.Key, err error) {
	err = c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		commands := make(rueidis.Commands, len(changes))
		for i, change := range changes {
			commands[i] = client.B().Getrange().Key(RedisKey(change.Key)).Start(0).End(wire.LinkHeaderSize - 1).Build()
		}
		for i, result := range client.DoMulti(ctx, commands...) {
			header, err := result.AsBytes()
			if err != nil {
				return err
			}
			if link, err := wire.DecodeLinkHeader(header); err != nil || link.Epoch != epoch || link.Version < changes[i].Version {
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
		commands := make(rueidis.Commands, len(keys))
		for i, k := range keys {
			commands[i] = client.B().Expire().Key(RedisKey(k)).Seconds(jitter(HotTTL)).Build()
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

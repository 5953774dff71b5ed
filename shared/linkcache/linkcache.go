// Package linkcache keeps stamped links in Redis. Control writes and edges read.
package linkcache

import (
	"context"
	"math/rand/v2"
	"slices"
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
)

// Cache is safe for concurrent use.
type Cache struct {
	// Fallback, if set, can name an epoch. Get then also takes that epoch's links from the keys of the first
	// release, which all installations share: the epoch is what shows a link to be this one's.
	Fallback func() (epoch int64)

	redis *redisconn.Conn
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
			if link, err := wire.DecodeLink(value); err == nil {
				found[i].Link = link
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
	prefixes := c.redis.Prefixes()
	// A value that the first release has left must not outlive its link's edit.
	dropCommon := !slices.Contains(prefixes, redisconn.CommonPrefix)
	return c.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) error {
		// A link that was never edited is seldom there already, and a plain SET NX costs Redis far less than a script.
		type entry struct{ key, value string }
		var (
			inserts, replacements rueidis.Commands
			inserted              []entry
		)
		replace := func(e entry) {
			// Not EVALSHA, for which rueidis would first load the script into every node of a cluster, dead ones too.
			script := client.B().Eval().Script(putNewer).Numkeys(1).Key(e.key)
			replacements = append(replacements, script.Arg(e.value, strconv.FormatInt(jitter(WrittenTTL), 10)).Build())
		}
		for i := range links {
			l := &links[i]
			if l.State == wire.Missing {
				continue
			}
			if l.Version > 1 && dropCommon {
				replacements = append(replacements, client.B().Del().Key(RedisKey(keys[i])).Build())
			}
			value := rueidis.BinaryString(l.Append(make([]byte, 0, 2*wire.LinkHeaderSize+len(l.URL))))
			for _, prefix := range prefixes {
				e := entry{name(prefix, keys[i]), value}
				if l.Version > 1 {
					replace(e)
					continue
				}
				set := client.B().Set().Key(e.key).Value(value)
				inserts = append(inserts, set.Nx().ExSeconds(jitter(WrittenTTL)).Build())
				inserted = append(inserted, e)
			}
		}
		for i, result := range client.DoMulti(ctx, inserts...) {
			if err := result.Error(); rueidis.IsRedisNil(err) {
				replace(inserted[i])
			} else if err != nil {
				return err
			}
		}
		return firstError(client.DoMulti(ctx, replacements...))
	})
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

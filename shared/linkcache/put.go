package linkcache

import (
	"context"
	"slices"
	"strconv"

	"github.com/redis/rueidis"

	"pipit/shared/linkkey"
	"pipit/shared/redisconn"
	"pipit/shared/wire"
)

// putNewer stores each value, for the seconds that follow it, unless the one there is of the same epoch and newer.
const putNewer = `
for i, key in ipairs(KEYS) do
  local old, new = redis.call('GETRANGE', key, 0, 20), ARGV[2*i - 1]
  local stale = false
  if #old == 21 and old:sub(2, 9) == new:sub(2, 9) then
    local oldVersion, oldPosition = struct.unpack('>I4I8', old, 10)
    local version, position = struct.unpack('>I4I8', new, 10)
    stale = oldVersion > version or (oldVersion == version and oldPosition > position)
  end
  if not stale then redis.call('SET', key, new, 'EX', ARGV[2*i]) end
end
return 1`

// keysPerCommand keeps a script's hold on Redis to a fraction of a millisecond.
const keysPerCommand = 50

type entry struct{ key, value string }

// writes is what a Put has to do.
type writes struct {
	templates []entry
	// A link that was never edited is seldom there already, and a plain SET NX costs Redis less than a script.
	inserts, replacements []entry
	drops                 []string
}

// Put stores links, never over a newer version. Missing links are left out.
func (c *Cache) Put(ctx context.Context, keys []linkkey.Key, links []wire.Link) error {
	var w writes
	prefixes := c.redis.Prefixes()
	for _, prefix := range prefixes {
		w.add(prefix, keys, links)
	}
	if !slices.Contains(prefixes, redisconn.CommonPrefix) {
		for i := range links {
			if links[i].Version > 1 { // a value that the first release has left must not outlive its link's edit
				w.drops = append(w.drops, RedisKey(keys[i]))
			}
		}
	}
	return c.redis.Do(ctx, w.send)
}

func (w *writes) add(prefix string, keys []linkkey.Key, links []wire.Link) {
	for i, value := range w.encode(prefix, links) {
		e := entry{name(prefix, keys[i]), rueidis.BinaryString(value)}
		switch l := &links[i]; {
		case l.State == wire.Missing:
		case l.Version > 1:
			w.replacements = append(w.replacements, e)
		default:
			w.inserts = append(w.inserts, e)
		}
	}
}

func (w *writes) encode(prefix string, links []wire.Link) (values [][]byte) {
	if prefix == redisconn.CommonPrefix { // the first release knows no templates
		for i := range links {
			values = append(values, links[i].Append(nil))
		}
		return values
	}
	values, templates := wire.Fold(links)
	for id, template := range templates {
		w.templates = append(w.templates, entry{templateName(prefix, id), rueidis.BinaryString(template)})
	}
	return values
}

func (w *writes) send(ctx context.Context, client rueidis.Client) error {
	commands := make(rueidis.Commands, 0, len(w.templates)+len(w.inserts))
	for _, e := range w.templates {
		commands = append(commands, client.B().Set().Key(e.key).Value(e.value).Ex(templateTTL).Build())
	}
	for _, e := range w.inserts {
		insert := client.B().Set().Key(e.key).Value(e.value).Nx().ExSeconds(jitter(WrittenTTL)).Build()
		commands = append(commands, insert)
	}
	for i, result := range client.DoMulti(ctx, commands...) {
		if err := result.Error(); rueidis.IsRedisNil(err) {
			w.replacements = append(w.replacements, w.inserts[i-len(w.templates)])
		} else if err != nil {
			return err
		}
	}
	return firstError(client.DoMulti(ctx, w.replace(client)...))
}

func (w *writes) replace(client rueidis.Client) (commands rueidis.Commands) {
	together := keysPerCommand
	if client.Mode() == rueidis.ClientModeCluster { // where a command's keys must share a slot
		together = 1
	}
	for keys := range slices.Chunk(w.drops, together) {
		commands = append(commands, client.B().Del().Key(keys...).Build())
	}
	for entries := range slices.Chunk(w.replacements, together) {
		var keys, args []string
		for _, e := range entries {
			keys = append(keys, e.key)
			args = append(args, e.value, strconv.FormatInt(jitter(WrittenTTL), 10))
		}
		// Not EVALSHA, for which rueidis would first load the script into every node of a cluster, dead ones too.
		script := client.B().Eval().Script(putNewer).Numkeys(int64(len(keys)))
		commands = append(commands, script.Key(keys...).Arg(args...).Build())
	}
	return commands
}

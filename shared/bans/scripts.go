package bans

import "github.com/redis/rueidis"

// folder follows the installation's prefix, and carries the version of every format under it.
const folder = "bans:1"

// The keys of a list.
const (
	headKey    = iota // hash: epoch, position, size
	networkKey        // hash: network to record
	endKey            // records, in order of their end
	changeKey         // records, scored by the position of their change
)

func listKeys(prefix string) []string {
	// The braces put them in one slot of a cluster.
	list := "{" + prefix + folder + "}:"
	return []string{
		headKey: list + "head", networkKey: list + "network", endKey: list + "end", changeKey: list + "change",
	}
}

// prelude opens each script. ARGV[1] is the epoch to start if the list is gone, or was evicted in part.
const prelude = `
local head, byNetwork, byEnd, byChange = unpack(KEYS)
local size = tonumber(redis.call('HGET', head, 'size'))
if size ~= redis.call('HLEN', byNetwork) or size ~= redis.call('ZCARD', byEnd)
    or size ~= redis.call('ZCARD', byChange) then
  redis.call('UNLINK', unpack(KEYS))
  redis.call('HSET', head, 'epoch', ARGV[1], 'position', 0, 'size', 0)
end

local function fields(record) return string.match(record, '^%d+ (%d+) (%S+) %d+ (%d)$') end

local function remove(record)
  local _, network = fields(record)
  redis.call('HDEL', byNetwork, network)
  redis.call('ZREM', byEnd, record)
  redis.call('ZREM', byChange, record)
  redis.call('HINCRBY', head, 'size', -1)
end

local function add(record)
  local _, network = fields(record)
  -- Positions follow the clock, so that a replica that lagged does not give one out again.
  local time = redis.call('TIME')
  local position = string.format('%.0f', math.max(redis.call('HGET', head, 'position') + 1, time[1] * 1e6 + time[2]))
  redis.call('HSET', head, 'position', position)
  redis.call('HSET', byNetwork, network, record)
  redis.call('ZADD', byEnd, 0, record)
  redis.call('ZADD', byChange, position, record)
  redis.call('HINCRBY', head, 'size', 1)
end
`

// putScript merges the records from ARGV[3] on into a list of at most ARGV[2].
var putScript = rueidis.NewLuaScript(prelude + `
for i = 3, #ARGV do
  local since, network, lifted = fields(ARGV[i])
  local old = redis.call('HGET', byNetwork, network)
  if old then
    local oldSince, _, oldLifted = fields(old)
    if tonumber(since .. lifted) > tonumber(oldSince .. oldLifted) then
      remove(old)
      add(ARGV[i])
    end
  else
    add(ARGV[i])
  end
end
while redis.call('ZCARD', byEnd) > tonumber(ARGV[2]) do remove(redis.call('ZRANGE', byEnd, 0, 0)[1]) end
return 0`)

// liftScript lifts the ban of network ARGV[2], and says whether it was in force at ARGV[3].
var liftScript = rueidis.NewLuaScript(prelude + `
local old = redis.call('HGET', byNetwork, ARGV[2])
if not old or string.sub(old, -1) == '1' then return 0 end
remove(old)
add(string.sub(old, 1, -2) .. '1')
return tonumber(string.match(old, '^%d+')) > tonumber(ARGV[3]) and 1 or 0`)

// changesScript forgets bans that ended before ARGV[5], and gives up to ARGV[4] records changed
// after position ARGV[3] of epoch ARGV[2]. The reply is epoch, position, lost, records.
var changesScript = rueidis.NewLuaScript(prelude + `
for _, record in ipairs(redis.call('ZRANGEBYLEX', byEnd, '-', '(' .. ARGV[5], 'LIMIT', 0, ARGV[4])) do
  remove(record)
end
local epoch, position = unpack(redis.call('HMGET', head, 'epoch', 'position'))
local lost = epoch ~= ARGV[2] or tonumber(position) < tonumber(ARGV[3])
local after = lost and '0' or ARGV[3]
local records = redis.call('ZRANGEBYSCORE', byChange, '(' .. after, '+inf', 'LIMIT', 0, ARGV[4])
if #records == tonumber(ARGV[4]) then position = redis.call('ZSCORE', byChange, records[#records]) end
return {epoch, position, lost and '1' or '0', unpack(records)}`)

// countScript adds ARGV[1] to a count that lasts ARGV[2] ms.
const countScript = `
local total = redis.call('INCRBY', KEYS[1], ARGV[1])
if redis.call('PTTL', KEYS[1]) < 0 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return total`

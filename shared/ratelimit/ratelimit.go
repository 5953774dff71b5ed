// Package ratelimit counts requests in windows that all processes share through
// Redis. While Redis is away, each process counts by itself.
package ratelimit

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/redisconn"
)

// Rate allows Limit requests in a window that opens with the first of them.
type Rate struct {
	Limit  int64
	Window time.Duration
}

// Result is the state of a window after a request.
type Result struct {
	Allowed   bool
	Remaining int64
	Reset     time.Duration // until the window closes
}

// ResetSeconds rounds Reset up, for a Retry-After header.
func (r Result) ResetSeconds() int { return max(1, int((r.Reset+time.Second-1)/time.Second)) }

// Limiter is safe for concurrent use.
type Limiter struct {
	redis *redisconn.Conn
	local *windows
}

// New returns a limiter that shares its counts through the given Redis.
func New(redis *redisconn.Conn) *Limiter { return &Limiter{redis, newWindows(time.Now)} }

// take adds ARGV[1] to a window of ARGV[2] ms unless that passes the limit ARGV[3].
var take = rueidis.NewLuaScript(`
local used, cost = tonumber(redis.call('GET', KEYS[1]) or 0), tonumber(ARGV[1])
local allowed = used + cost <= tonumber(ARGV[3])
if allowed and (cost > 0 or used > 0) then
  used = redis.call('INCRBY', KEYS[1], cost)
  if redis.call('PTTL', KEYS[1]) < 0 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
end
return {allowed and 1 or 0, used, math.max(0, redis.call('PTTL', KEYS[1]))}`)

// Take counts one request against the named window.
func (l *Limiter) Take(ctx context.Context, name string, rate Rate) Result {
	return l.add(ctx, name, rate, 1)
}

// Refund gives back a request that turned out not to count.
func (l *Limiter) Refund(ctx context.Context, name string, rate Rate) { l.add(ctx, name, rate, -1) }

func (l *Limiter) add(ctx context.Context, name string, rate Rate, cost int64) Result {
	// The rate is part of the name, so that a changed limit starts a new window.
	limit, window := strconv.FormatInt(rate.Limit, 10), strconv.FormatInt(rate.Window.Milliseconds(), 10)
	name = l.redis.Prefix() + "rate:" + name + ":" + limit + "/" + window
	var reply []int64
	err := l.redis.Do(ctx, func(ctx context.Context, client rueidis.Client) (err error) {
		args := []string{strconv.FormatInt(cost, 10), window, limit}
		reply, err = take.Exec(ctx, client, []string{name}, args).AsIntSlice()
		if err == nil && len(reply) != 3 {
			return errors.New("unexpected reply from the rate limit script")
		}
		return err
	})
	if err != nil {
		return l.local.add(name, rate, cost)
	}
	result := Result{reply[0] == 1, max(0, rate.Limit-reply[1]), time.Duration(reply[2]) * time.Millisecond}
	l.local.remember(name, reply[1], result.Reset)
	return result
}

package ratelimit

import (
	"context"
	"sync"
	"time"
)

// Leases is a Limiter for busy windows. It takes a thousandth of a limit from
// Redis at a time, and repeats a refusal for up to a second without asking. So
// it never allows more than the limit, and may allow slightly less.
type Leases struct {
	limiter *Limiter
	mu      sync.Mutex
	held    map[leaseKey]*lease
}

type leaseKey struct {
	name string
	rate Rate
}

type lease struct {
	left, elsewhere int64 // requests in hand, and still in Redis
	closes          time.Time
	refusedUntil    time.Time
}

// NewLeases returns leases on the limiter's windows.
func NewLeases(limiter *Limiter) *Leases {
	return &Leases{limiter: limiter, held: map[leaseKey]*lease{}}
}

// Take counts one request against the named window.
func (ls *Leases) Take(ctx context.Context, name string, rate Rate) Result {
	key, now := leaseKey{name, rate}, time.Now()
	ls.mu.Lock()
	size := min(max(1, rate.Limit/1000), 1000)
	if l := ls.held[key]; l != nil && now.Before(l.closes) {
		if allowed := l.left > 0; allowed || now.Before(l.refusedUntil) {
			l.left = max(0, l.left-1)
			defer ls.mu.Unlock()
			return Result{allowed, l.left + l.elsewhere, l.closes.Sub(now)}
		}
		size = min(size, max(1, l.elsewhere))
	}
	ls.mu.Unlock()

	result := ls.limiter.add(ctx, name, rate, size)
	if !result.Allowed && size > 1 {
		size, result = 1, ls.limiter.add(ctx, name, rate, 1)
	}

	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.held[key]
	if l == nil || !now.Before(l.closes) {
		if len(ls.held) >= maxWindows {
			clear(ls.held)
		}
		l = &lease{closes: now.Add(result.Reset)}
		ls.held[key] = l
	}
	l.elsewhere = result.Remaining
	if result.Allowed {
		l.left += size - 1
	} else {
		l.refusedUntil = now.Add(time.Second)
	}
	result.Remaining += l.left
	return result
}

// Refund gives back to all processes a request that turned out not to count. Its window must still be open.
func (ls *Leases) Refund(ctx context.Context, name string, rate Rate) {
	result := ls.limiter.add(ctx, name, rate, -1)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.held[leaseKey{name, rate}]; l != nil {
		l.elsewhere, l.refusedUntil = result.Remaining, time.Time{}
	}
}

// Spent reports whether this process has seen the named window run out, and how long that lasts.
func (ls *Leases) Spent(name string, rate Rate) (Result, bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.held[leaseKey{name, rate}]
	if l == nil {
		return Result{}, false
	}
	reset := time.Until(l.closes)
	return Result{Reset: reset}, l.left+l.elsewhere == 0 && reset > 0
}

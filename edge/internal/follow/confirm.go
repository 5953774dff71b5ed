package follow

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pipit/shared/pace"
)

const (
	// checkGap bounds what a scan of any size costs the database: 200 tiny queries a second.
	checkGap     = 5 * time.Millisecond
	checkTimeout = time.Second
	// atOnce is how many go on as soon as their check ends. The rest of a scan's are spread
	// over the next gap, since hot links would else queue behind them all.
	atOnce = 4
)

// checks lets all waiting requests share one check.
type checks struct {
	mu      sync.Mutex
	next    *check // not begun yet
	stopped bool
	wanted  chan struct{}
	count   prometheus.Counter
}

type check struct {
	done    chan struct{}
	err     error
	waiting int
}

var errUnconfirmed = errors.New("control did not confirm the feed's head")

// Confirm returns once the edge has applied every write that was committed before the call.
func (f *Follower) Confirm() error {
	c := &f.checks
	c.mu.Lock()
	if c.stopped {
		c.mu.Unlock()
		return errUnconfirmed
	}
	if c.next == nil {
		c.next = &check{done: make(chan struct{}), err: errUnconfirmed}
		c.wanted <- struct{}{}
	}
	mine := c.next
	rank := mine.waiting
	mine.waiting++
	c.mu.Unlock()
	<-mine.done
	if rank >= atOnce {
		time.Sleep(checkGap * time.Duration(rank) / time.Duration(mine.waiting))
	}
	return mine.err
}

func (c *checks) take(stop bool) *check {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.next
	c.next, c.stopped = nil, stop
	return next
}

func (f *Follower) runChecks(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			if last := f.checks.take(true); last != nil {
				close(last.done)
			}
			return
		case <-f.checks.wanted:
		}
		began, running := time.Now(), f.checks.take(false)
		f.checks.count.Inc()
		confirmed := false
		if err := f.read(ctx, "", checkTimeout, func() { confirmed = true }); confirmed || err != nil {
			running.err = err
		}
		close(running.done)
		pace.Wait(ctx, checkGap-time.Since(began))
	}
}

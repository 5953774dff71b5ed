package links

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
)

// Most groups meet no key, URL or code that is taken. Such a group can go to Postgres in one
// piece, with inserts that fail on a duplicate: that saves the round trips that ask what was taken,
// and a descent of each unique index. If one does fail, the group runs again with claims.

// conflictBackoff is how long a conflict keeps groups from being sent optimistically, since each failure
// costs a transaction and a line in Postgres's log.
const conflictBackoff = 10 * time.Second

// conflicts remembers when a group last met something taken.
type conflicts struct{ last atomic.Pointer[time.Time] }

func (c *conflicts) note() { c.last.Store(new(time.Now())) }

func (c *conflicts) recent() bool {
	last := c.last.Load()
	return last != nil && time.Since(*last) < conflictBackoff
}

// mayInsertOptimistically is false where the check for loops must see the rows first, and for a lone create,
// which has little to gain.
func (s *Service) mayInsertOptimistically(all []*creation) bool {
	leadsHere := func(use safety.Use) bool { return s.domains.Serving(use.URL) != nil }
	return len(all) > 1 && !s.conflicts.recent() && !postgres.DialectOf(s.db).Sharded &&
		!slices.ContainsFunc(all, func(c *creation) bool { return slices.ContainsFunc(c.uses, leadsHere) })
}

// queueOptimistically adds every row of the group to the transaction's last batch, in the order in which
// claims lock them.
func (a *attempt) queueOptimistically(ctx context.Context, batch *pgx.Batch) error {
	var guard pgx.Batch
	if a.queueDomainGuard(&guard, a.all); guard.Len() > 0 {
		if err := a.tx.SendBatch(ctx, &guard).Close(); err != nil {
			return err
		}
	}
	if len(a.refused) > 0 {
		return errAgain
	}
	if keyed := inDigestOrder(a.all, idempotencyOf); len(keyed) > 0 {
		batch.Queue(insertKeys, keyArguments(keyed)...)
	}
	if reusable := inDigestOrder(a.all, reuseOf); len(reusable) > 0 {
		batch.Queue(insertReuse, reuseArguments(reusable)...)
	}
	batch.Queue(insertLinks, insertArguments(column(inKeyOrder(a.all), linkOf))...)
	for _, c := range a.all {
		c.result = c.link
	}
	return nil
}

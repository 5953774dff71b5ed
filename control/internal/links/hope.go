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

// wariness is how long a clash keeps groups from being sent in hope, since each failure costs a transaction and a line in Postgres's log.
const wariness = 10 * time.Second

// clashes remembers when a group last met something taken.
type clashes struct{ last atomic.Pointer[time.Time] }

func (c *clashes) note() { c.last.Store(new(time.Now())) }

func (c *clashes) recent() bool {
	last := c.last.Load()
	return last != nil && time.Since(*last) < wariness
}

// mayHope is false where the check for loops must see the rows first, and for a lone create, which has little to gain.
func (s *Service) mayHope(all []*creation) bool {
	leadsHere := func(use safety.Use) bool { return s.domains.Serving(use.URL) != nil }
	return len(all) > 1 && !s.clashes.recent() && !postgres.DialectOf(s.db).Sharded &&
		!slices.ContainsFunc(all, func(c *creation) bool { return slices.ContainsFunc(c.uses, leadsHere) })
}

// queueInHope adds every row of the group to the transaction's last batch, in the order in which claims lock them.
func (a *attempt) queueInHope(ctx context.Context, batch *pgx.Batch) error {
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

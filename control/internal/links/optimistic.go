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

// Most groups meet no key or code that is taken. Such a group can go to Postgres in one piece, with inserts that
// fail on a duplicate: that saves the round trips that ask what was taken, and a descent of each unique index.
// If one does fail, the group runs again with claims. Repeated URLs are too common for that: while there are any,
// a group first reads which of its URLs have links, and sends the rest.

// metLately is how long groups allow for what one has met, since each failure costs a transaction and a line in
// Postgres's log.
const metLately = 10 * time.Second

// lastMet remembers when a group last met something taken.
type lastMet struct{ last atomic.Pointer[time.Time] }

func (m *lastMet) note() { m.last.Store(new(time.Now())) }

func (m *lastMet) recent() bool {
	last := m.last.Load()
	return last != nil && time.Since(*last) < metLately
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
	a.queueDomainGuard(&guard, a.all)
	if guard.Len() > 0 {
		if err := a.tx.SendBatch(ctx, &guard).Close(); err != nil {
			return err
		}
	}
	if len(a.refused) > 0 {
		return errAgain
	}
	var claimants []*creation
	claimants, a.reuseDuplicates = a.claimants(reuseOf)
	doubtful := claimants
	if !a.repeats.recent() {
		doubtful = a.claimingInRows(claimants) // which no unique index would stop
	}
	if err := a.findHolders(ctx, doubtful); err != nil {
		return err
	}
	a.claimed = inDigestOrder(a.all, idempotencyOf)
	if len(a.claimed) > 0 {
		batch.Queue(insertKeys, keyArguments(a.claimed)...)
	}
	if reusable := a.needingRows(claimants); len(reusable) > 0 {
		batch.Queue(insertReuse, reuseArguments(reusable)...)
	}
	var made []*Link
	for _, c := range inKeyOrder(a.all) {
		if c.open() && a.reuseDuplicates[c] == nil {
			c.result, made = c.link, append(made, c.link)
		}
	}
	if len(made) > 0 {
		batch.Queue(insertLinks, insertArguments(made)...)
	}
	a.finishClaims(batch)
	return nil
}

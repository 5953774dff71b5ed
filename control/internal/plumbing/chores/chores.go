package chores

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"pipit/control/internal/postgres"
	"pipit/shared/pace"
)

const (
	// lease is how long a chore stays with an instance that has died during a long round.
	lease = 15 * time.Second
	// firstLease is what a round starts with. It covers further rounds of a frequent chore, which so write nothing.
	firstLease = 3 * time.Second
)

// Step does a bounded piece of a chore, from the cursor that the last step
// returned. It returns "" when the round is complete.
type Step func(ctx context.Context, cursor string) (next string, err error)

// Whole makes a Step of work that has no cursor to resume from.
func Whole(work func(context.Context) error) Step {
	return func(ctx context.Context, _ string) (string, error) { return "", work(ctx) }
}

// Run starts a round of the chore once in each period, until ctx ends.
func Run(ctx context.Context, db *postgres.DB, name string, period time.Duration, step Step) {
	c := chore{db: db, name: name, holder: rand.Int64(), period: period}
	pace.Every(ctx, min(period, lease), name, func(ctx context.Context) error {
		cursor, err := c.take(ctx)
		if err != nil {
			return postgres.IfNone(err, nil)
		}
		renewed, err := c.renewing(ctx, func() error { return c.round(ctx, cursor, step) })
		switch {
		case err != nil:
			return errors.Join(err, c.release(ctx, 0))
		case renewed || period >= firstLease/2:
			return c.release(ctx, period)
		}
		return nil
	})
	if !c.taken.IsZero() {
		_ = c.release(ctx, 0) // so that another instance takes over at once; else the lease lapses
	}
}

type chore struct {
	db     *postgres.DB
	name   string
	holder int64
	period time.Duration
	taken  time.Time // zero unless this instance has the chore
}

// take returns the cursor to start from, or pgx.ErrNoRows if the chore is another's or not due.
func (c *chore) take(ctx context.Context) (cursor string, err error) {
	if time.Since(c.taken) < firstLease/2 {
		return "", nil
	}
	asked, kept := time.Now(), !c.taken.IsZero()
	c.taken = time.Time{}
	// A time too far ahead comes from a longer period or a wrong clock. That test cannot
	// use now(), which may be older than a lease taken while this statement waited.
	cursor, err = postgres.Value[string](ctx, c.db, `
		INSERT INTO chores AS c (name, holder, due) VALUES ($1, $2, now() + $3::interval)
		ON CONFLICT (name) DO UPDATE SET holder = $2, due = excluded.due
		WHERE c.due <= now() OR c.due > clock_timestamp() + $4::interval OR c.holder = $2 AND $5
		RETURNING place`, c.name, c.holder, firstLease, max(lease, c.period), kept)
	if err == nil {
		c.taken = asked
	}
	return cursor, err
}

// release lets any instance take the chore after a pause. It works on shutdown too.
func (c *chore) release(ctx context.Context, pause time.Duration) error {
	c.taken = time.Time{}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return c.postpone(ctx, pause)
}

// renewing keeps the lease for as long as work takes, and reports whether that took a renewal.
func (c *chore) renewing(ctx context.Context, work func() error) (renewed bool, err error) {
	working, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for pause := firstLease / 6; pace.Wait(working, pause); pause = lease / 3 {
			renewed = true
			_ = c.postpone(ctx, lease) // a lapsed lease is harmless
		}
	})
	err = work()
	stop()
	renewer.Wait()
	return renewed, err
}

func (c *chore) round(ctx context.Context, cursor string, step Step) error {
	for {
		next, err := step(ctx, cursor)
		if err != nil {
			return err
		}
		if next != cursor {
			const save = `UPDATE chores SET place = $3 WHERE name = $1 AND holder = $2`
			if _, err := c.db.Exec(ctx, save, c.name, c.holder, next); err != nil {
				return err
			}
		}
		if next == "" {
			return nil
		}
		cursor = next
	}
}

func (c *chore) postpone(ctx context.Context, by time.Duration) error {
	_, err := c.db.Exec(ctx, `UPDATE chores SET due = now() + $3::interval WHERE name = $1 AND holder = $2`,
		c.name, c.holder, by)
	return err
}

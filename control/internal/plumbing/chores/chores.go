// Package chores runs background work on one control instance at a time. A
// lease only saves effort: every chore is also correct when two run it at once.
package chores

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/pace"
)

// lease is how long a chore stays with an instance that has died.
const lease = 15 * time.Second

// Step does a bounded piece of a chore, from the place that the last step
// returned. It returns "" when the round is complete.
type Step func(ctx context.Context, place string) (next string, err error)

// Whole makes a Step of work that has no place to resume from.
func Whole(work func(context.Context) error) Step {
	return func(ctx context.Context, _ string) (string, error) { return "", work(ctx) }
}

// Run starts a round of the chore once in each period, until ctx ends.
func Run(ctx context.Context, db *postgres.DB, name string, period time.Duration, step Step) {
	c := chore{db: db, name: name, holder: rand.Int64()}
	pace.Every(ctx, min(period, lease), name, func(ctx context.Context) error {
		var place string
		// A time too far ahead comes from a longer period or a wrong clock. That test cannot
		// use now(), which may be older than a lease taken while this statement waited.
		err := db.QueryRow(ctx, `
			INSERT INTO chores AS c (name, holder, due) VALUES ($1, $2, now() + $3::interval)
			ON CONFLICT (name) DO UPDATE SET holder = $2, due = excluded.due
			WHERE c.due <= now() OR c.due > clock_timestamp() + greatest($3::interval, $4::interval)
			RETURNING place`, name, c.holder, lease, period).Scan(&place)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		err = c.round(ctx, place, step)
		rest := period
		if err != nil {
			rest = 0
		}
		// Also on shutdown, so that another instance takes over at once.
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return errors.Join(err, c.postpone(leaving, rest))
	})
}

type chore struct {
	db     *postgres.DB
	name   string
	holder int64
}

func (c *chore) round(ctx context.Context, place string, step Step) error {
	working, stop := context.WithCancel(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for pace.Wait(working, lease/3) {
			_ = c.postpone(ctx, lease) // a lapsed lease is harmless
		}
	}()
	defer func() { stop(); <-renewed }()
	for {
		next, err := step(ctx, place)
		if err != nil {
			return err
		}
		if next != place {
			if _, err := c.db.Exec(ctx, `UPDATE chores SET place = $3 WHERE name = $1 AND holder = $2`, c.name, c.holder, next); err != nil {
				return err
			}
		}
		if place = next; place == "" {
			return nil
		}
	}
}

func (c *chore) postpone(ctx context.Context, by time.Duration) error {
	_, err := c.db.Exec(ctx, `UPDATE chores SET due = now() + $3::interval WHERE name = $1 AND holder = $2`, c.name, c.holder, by)
	return err
}

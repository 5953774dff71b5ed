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

// Step does a bounded piece of a chore, from the cursor that the last step
// returned. It returns "" when the round is complete.
type Step func(ctx context.Context, cursor string) (next string, err error)

// Whole makes a Step of work that has no cursor to resume from.
func Whole(work func(context.Context) error) Step {
	return func(ctx context.Context, _ string) (string, error) { return "", work(ctx) }
}

// Run starts a round of the chore once in each period, until ctx ends.
func Run(ctx context.Context, db *postgres.DB, name string, period time.Duration, step Step) {
	c := chore{db: db, name: name, holder: rand.Int64()}
	pace.Every(ctx, min(period, lease), name, func(ctx context.Context) error {
		var cursor string
		// A time too far ahead comes from a longer period or a wrong clock. That test cannot
		// use now(), which may be older than a lease taken while this statement waited.
		err := db.QueryRow(ctx, `
			INSERT INTO chores AS c (name, holder, due) VALUES ($1, $2, now() + $3::interval)
			ON CONFLICT (name) DO UPDATE SET holder = $2, due = excluded.due
			WHERE c.due <= now() OR c.due > clock_timestamp() + greatest($3::interval, $4::interval)
			RETURNING place`, name, c.holder, lease, period).Scan(&cursor)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		err = c.round(ctx, cursor, step)
		pause := period
		if err != nil {
			pause = 0
		}
		// Also on shutdown, so that another instance takes over at once.
		finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return errors.Join(err, c.postpone(finishing, pause))
	})
}

type chore struct {
	db     *postgres.DB
	name   string
	holder int64
}

func (c *chore) round(ctx context.Context, cursor string, step Step) error {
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

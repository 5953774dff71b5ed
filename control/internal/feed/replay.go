package feed

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/codes"
	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

// ErrBroken means that the feed cannot go on from a cursor: it is of another
// epoch, or older than the events that are kept.
var ErrBroken = errors.New("the feed does not continue from this cursor")

// Replay reads the head on the primary, visits every event from the cursor up to
// it, and returns it. A cursor that proves lost commits starts a new epoch.
func Replay(
	ctx context.Context, db *postgres.DB, from wire.Cursor, visit func(*wire.Event) error,
) (wire.Cursor, error) {
	head, err := Head(ctx, db)
	if err != nil {
		return head, err
	}
	if from.Epoch != head.Epoch {
		return head, checkOtherEpoch(ctx, db, from, head)
	}
	for at := from; at.Position != head.Position || at.Hash != head.Hash; {
		if at.Position >= head.Position {
			return head, handleLoss(ctx, db, from, head)
		}
		events, err := readEvents(ctx, db, at.Position, head.Position)
		if err != nil {
			return head, err
		}
		if len(events) == 0 {
			return head, ErrBroken
		}
		for i := range events {
			e := &events[i]
			switch {
			case e.Cursor.Position != at.Position+1:
				return head, ErrBroken
			case !e.Follows(at):
				return head, handleLoss(ctx, db, from, head)
			}
			if err := visit(e); err != nil {
				return head, err
			}
			at = e.Cursor
		}
	}
	return head, nil
}

// checkOtherEpoch handles a cursor of another epoch.
func checkOtherEpoch(ctx context.Context, db *postgres.DB, from, head wire.Cursor) error {
	if from.Epoch == 0 {
		return ErrBroken
	}
	known, err := postgres.Value[bool](ctx, db,
		`SELECT EXISTS (SELECT FROM feed_past_epochs WHERE epoch = $1)`, from.Epoch)
	if err != nil {
		return err
	}
	// A late witness may have seen more IDs than the jump allowed for.
	if known && from.Issued <= head.Issued {
		return ErrBroken
	}
	return handleLoss(ctx, db, from, head)
}

func handleLoss(ctx context.Context, db *postgres.DB, witness, head wire.Cursor) error {
	next, err := startEpoch(ctx, db, witness, head.Epoch)
	if err != nil {
		return err
	}
	if next.Epoch != 0 {
		slog.Error("the database has lost commits, as after a restore or a failover to a lagging standby; "+
			"started a new epoch",
			"witnessed_position", witness.Position, "database_position", head.Position)
	}
	return ErrBroken
}

// restoreSpread is how much further a jump may go, so that two restores of one backup do not land on the same IDs.
const restoreSpread = 200_000_000

// StartEpoch makes every edge check all of its links again, and jumps the IDs
// far ahead. It is for a restore that nothing running has witnessed.
func StartEpoch(ctx context.Context, db *postgres.DB) (wire.Cursor, error) {
	head, err := Head(ctx, db)
	if err != nil {
		return head, err
	}
	witness := head
	witness.Issued += rand.Int64N(restoreSpread)
	if _, err := startEpoch(ctx, db, witness, head.Epoch); err != nil {
		return head, err
	}
	return Head(ctx, db)
}

// startEpoch ends the given epoch. It returns a zero cursor if another instance was first.
func startEpoch(ctx context.Context, db *postgres.DB, witness wire.Cursor, ending int64) (next wire.Cursor, err error) {
	err = db.Tx(ctx, func(tx pgx.Tx) error {
		changed, err := tx.Exec(ctx, `UPDATE feed_head SET epoch = $2 WHERE one AND epoch = $1`, ending, rand.Int64()|1)
		if err != nil || changed.RowsAffected() == 0 {
			return err
		}
		if _, err := tx.Exec(ctx, `INSERT INTO feed_past_epochs (epoch) VALUES ($1), ($2) ON CONFLICT DO NOTHING`,
			ending, witness.Epoch); err != nil {
			return err
		}
		if err := codes.Jump(ctx, tx, witness.Issued); err != nil {
			return err
		}
		next, err = Append(ctx, tx, &wire.Changes{})
		return err
	})
	return next, err
}

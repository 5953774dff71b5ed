package feed

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

// Append logs a transaction's changes and returns the new head. Commit right after it.
func Append(ctx context.Context, tx pgx.Tx, changes *wire.Changes) (head wire.Cursor, err error) {
	var batch pgx.Batch
	err = Queue(&batch, changes, &head)
	if err == nil {
		err = tx.SendBatch(ctx, &batch).Close()
	}
	return head, err
}

// Queue is Append as the last statement of a batch, which saves a round trip.
func Queue(batch *pgx.Batch, changes *wire.Changes, head *wire.Cursor) error {
	if len(changes.Links) > wire.MaxChanges {
		return fmt.Errorf("an event of %d links is over the limit of %d", len(changes.Links), wire.MaxChanges)
	}
	created := 0
	for _, c := range changes.Links {
		if c.Version == 1 {
			created++
		}
	}
	// The hash takes a random number, not the payload, so that two histories differ even where they repeat each other.
	batch.Queue(`
		WITH head AS (
			UPDATE feed_head SET position = position + 1, previous = hash, hash = hashint8extended(hash, $2),
				codes = codes + $3, issued = greatest(issued, (SELECT high FROM segments WHERE tag = 'links'))
			WHERE one RETURNING *)
		INSERT INTO feed_events (position, epoch, hash, previous, issued, payload)
		SELECT position, epoch, hash, previous, issued, $1 FROM head
		RETURNING epoch, position, hash, issued`,
		changes.Append(nil), rand.Int64(), created).QueryRow(func(row pgx.Row) error {
		return row.Scan(&head.Epoch, &head.Position, &head.Hash, &head.Issued)
	})
	return nil
}

// Head reads the newest cursor. The number in its statement tells this version from those of OlderInstanceRuns.
func Head(ctx context.Context, db postgres.Querier) (head wire.Cursor, err error) {
	err = db.QueryRow(ctx, `SELECT epoch, position, hash, issued FROM feed_head WHERE one -- 2`).
		Scan(&head.Epoch, &head.Position, &head.Hash, &head.Issued)
	return head, err
}

// pageSize bounds the events in memory at once.
const pageSize = 200

func readEvents(ctx context.Context, db postgres.Querier, after, through int64) ([]wire.Event, error) {
	// The subqueries hide the bounds from the planner, which would else plan each call afresh, at five times
	// the query's cost.
	rows, _ := db.Query(ctx, `
		SELECT epoch, position, hash, issued, previous, payload FROM feed_events
		WHERE position > (SELECT $1::bigint) AND position <= (SELECT $2::bigint) ORDER BY position`,
		after, min(through, after+pageSize))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (e wire.Event, err error) {
		c := &e.Cursor
		err = row.Scan(&c.Epoch, &c.Position, &c.Hash, &c.Issued, &e.Previous, &e.Payload)
		return e, err
	})
}

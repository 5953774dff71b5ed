package feed

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

// Entry is an event's links and its time.
type Entry struct {
	Position int64
	At       time.Time
	Links    []wire.Change
}

// Entries reads the kept events after a position, until they name about the given
// number of links. It is for a reader that keeps its position in this database: a
// restore takes both back together, so that position holds through every epoch.
func Entries(ctx context.Context, db postgres.Querier, after int64, links int) (entries []Entry, err error) {
	// A change takes some ten bytes.
	rows, _ := db.Query(ctx, `
		SELECT position, at, payload FROM (
			SELECT position, at, payload,
				sum(octet_length(payload)) OVER (ORDER BY position) - octet_length(payload) AS before
			FROM feed_events WHERE position > $1 ORDER BY position LIMIT $2) e
		WHERE before < 10 * $2 ORDER BY position`, after, links)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Entry, err error) {
		var event wire.Event
		if err := row.Scan(&e.Position, &e.At, &event.Payload); err != nil {
			return e, err
		}
		changes, err := event.Changes()
		e.Links = changes.Links
		return e, err
	})
}

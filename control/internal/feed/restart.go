package feed

import (
	"cmp"
	"context"

	"pipit/shared/wire"
)

// Head reads the feed's head from the database, which the hub's own cursor may be behind.
func (h *Hub) Head(ctx context.Context) (wire.Cursor, error) { return Head(ctx, h.db) }

// Restart lets a restarted edge's cursor prove lost commits, without replaying all that it missed.
// Unless it fails it returns ErrBroken, since the edge needs a reset either way.
func (h *Hub) Restart(ctx context.Context, from wire.Cursor) error {
	_, err := Replay(ctx, h.db, from, func(*wire.Event) error { return ErrBroken })
	return cmp.Or(err, ErrBroken)
}

package feed

import (
	"context"
	"errors"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"pipit/shared/snapshot"
	"pipit/shared/wire"
)

// Check reads a snapshot that an edge could not. A damaged one is deleted, so that
// Refresh replaces it even while the feed is idle, and the answer is ErrNoSnapshot.
// That is also the answer during another check, since each holds a whole filter.
func (s *Snapshots) Check(ctx context.Context, stored Stored) error {
	if !s.checking.TryLock() {
		return ErrNoSnapshot
	}
	defer s.checking.Unlock()
	_, damage := snapshot.Decode(s.Open(ctx, stored))
	if !errors.Is(damage, wire.ErrDamaged) && !errors.Is(damage, pgx.ErrNoRows) {
		return damage
	}
	slog.Error("a stored snapshot is damaged; replacing it", "position", stored.Position, "error", damage)
	if _, err := s.DB.Exec(ctx, `WITH parts AS (DELETE FROM snapshot_parts WHERE snapshot_id = $1)
		DELETE FROM snapshots WHERE id = $1`, stored.ID); err != nil {
		return err
	}
	return ErrNoSnapshot
}

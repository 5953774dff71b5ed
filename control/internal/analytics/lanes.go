package analytics

import (
	"context"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
)

// Lanes is how many transactions can ingest at once. The slots and tiers of
// link_days depend on it.
const Lanes = 8

// TakeLane locks a lane until the transaction ends. It takes the lowest free
// one, since each lane in use adds rows for readers to sum.
func TakeLane(ctx context.Context, tx pgx.Tx) (int32, error) {
	for lane := range int32(Lanes) {
		taken, err := postgres.Value[bool](ctx, tx, `SELECT pg_try_advisory_xact_lock($1, $2)`, postgres.LockLane, lane)
		if taken || err != nil {
			return lane, err
		}
	}
	lane := rand.Int32N(Lanes)
	return lane, WaitForLane(ctx, tx, lane)
}

// WaitForLane locks the given lane until the transaction ends.
func WaitForLane(ctx context.Context, tx pgx.Tx, lane int32) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, postgres.LockLane, lane)
	return err
}

// WaitForLanes waits for every transaction that holds a lane now.
func WaitForLanes(ctx context.Context, db *postgres.DB) error {
	for lane := range int32(Lanes) {
		if err := db.Tx(ctx, func(tx pgx.Tx) error { return WaitForLane(ctx, tx, lane) }); err != nil {
			return err
		}
	}
	return nil
}

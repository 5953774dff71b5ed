package analytics

import (
	"context"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
)

// lanes is how many transactions can ingest at once. The slots and tiers of
// link_days depend on it.
const lanes = 8

// takeLane locks a lane until the transaction ends. It takes the lowest free
// one, since each lane in use adds rows for readers to sum.
func takeLane(ctx context.Context, tx pgx.Tx) (int32, error) {
	for lane := range int32(lanes) {
		var taken bool
		err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1, $2)`, postgres.LockLane, lane).Scan(&taken)
		if taken || err != nil {
			return lane, err
		}
	}
	lane := rand.Int32N(lanes)
	return lane, waitForLane(ctx, tx, lane)
}

func waitForLane(ctx context.Context, tx pgx.Tx, lane int32) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, postgres.LockLane, lane)
	return err
}

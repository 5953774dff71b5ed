package pgstore

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/postgres"
)

// Store implements analytics.Store.
type Store struct{ db *postgres.DB }

// New returns the store of a database.
func New(db *postgres.DB) *Store { return &Store{db} }

// Flush has nothing to do: a commit is visible at once.
func (*Store) Flush(context.Context) error { return nil }

// Briefly sets no limit, since the caller cannot do without Postgres either. It gives up quietly on moved clicks.
func (*Store) Briefly(ctx context.Context, ask func(context.Context) error) error {
	if err := ask(ctx); !errors.Is(err, analytics.ErrMoved) {
		return err
	}
	return nil
}

// beginWrite takes a lane, and returns it with the horizon.
func beginWrite(ctx context.Context, tx pgx.Tx) (lane int32, horizon int64, err error) {
	lane, err = analytics.TakeLane(ctx, tx)
	if err != nil {
		return 0, 0, err
	}
	// Read under the lane's lock, which is how Maintain knows that it has been seen.
	horizon, err = analytics.ReadHorizon(ctx, tx)
	return lane, horizon, err
}

// Write implements analytics.Store.
func (*Store) Write(ctx context.Context, tx pgx.Tx, in *analytics.Intake) error {
	if _, err := tx.Exec(ctx, analytics.ForceCustomPlan); err != nil {
		return err
	}
	if err := in.FindLinks(ctx, tx); err != nil {
		return err
	}
	lane, horizon, err := beginWrite(ctx, tx)
	if err != nil {
		return err
	}
	in.CutRuns(lane, horizon)
	later, err := keepEarly(ctx, tx, in)
	if err != nil {
		return err
	}
	due, err := countRuns(ctx, tx, later)
	if err != nil {
		return err
	}
	if err := writePacks(ctx, tx, in.Dictionary, later); err != nil {
		return err
	}
	if err := rollUp(ctx, tx, in, lane, (*analytics.Summary).Add); err != nil {
		return err
	}
	if err := writeBacklog(ctx, tx, in, true); err != nil {
		return err
	}
	if err := fold(ctx, tx, lane, due); err != nil {
		return err
	}
	return writeMisses(ctx, tx, in, lane)
}

package analytics

import (
	"context"
	"errors"
	"time"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// AdvanceHorizon moves the horizon up to the retention, and returns it.
func AdvanceHorizon(ctx context.Context, db *postgres.DB, now int64, retention time.Duration) (int64, error) {
	var horizon int64
	// The database's clock has a say, so that one instance with a wrong clock cannot drop everything.
	err := db.QueryRow(ctx, `
		UPDATE click_horizon
		SET day = greatest(day, (least($1, (extract(epoch FROM now()) * 1000)::bigint) - $2) / 86400000)
		RETURNING day * 86400000::bigint`, now, retention.Milliseconds()).Scan(&horizon)
	return horizon, err
}

// ReadHorizon returns the moment from which single clicks are kept, and with it
// ErrMoved if Postgres is no longer the store of clicks.
func ReadHorizon(ctx context.Context, db postgres.Querier) (horizon int64, err error) {
	var moved bool
	err = db.QueryRow(ctx, `SELECT day * 86400000::bigint, moved FROM click_horizon`).Scan(&horizon, &moved)
	if moved {
		return horizon, ErrMoved
	}
	return horizon, err
}

// ErrMoved stops an instance that would count clicks where nobody reads them, or report none.
var ErrMoved = problem.Unavailable(
	errors.New("this instance has no --clickhouse-url, and `pipit move-clicks` has been run"),
	"the clicks have moved to ClickHouse, and this instance has no --clickhouse-url")

// ForceCustomPlan is needed since a new partition is empty and then huge, so a kept plan would soon be wrong.
const ForceCustomPlan = `SET LOCAL plan_cache_mode = force_custom_plan`

package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsReadOnly reports an error from a database that answers, and takes no writes.
func IsReadOnly(err error) bool {
	return Code(err) == "25006" || errors.Is(err, pgconn.ErrStandbyConnection) ||
		errors.Is(err, pgconn.ErrReadOnlyConnection)
}

// Outage says in a few words what is wrong, given an error for which IsOutage holds.
func Outage(err error) string {
	if IsReadOnly(err) {
		return "the database is read-only"
	}
	return "the database is not answering"
}

// ReadOnly reports whether the database refuses writes, as some do when their disk is nearly full.
func (db *DB) ReadOnly(ctx context.Context) (readOnly bool, err error) {
	conn, err := db.Acquire(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Release()
	err = conn.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly)
	if readOnly {
		_ = conn.Conn().Close(ctx) // a session may keep the setting after the database has dropped it
	}
	return readOnly, err
}

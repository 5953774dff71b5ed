package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Rows returns a query's rows as structs, whose fields are in the order of its columns.
func Rows[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// Row is Rows for the first row. Without one it returns none, which may be nil.
func Row[T any](ctx context.Context, q Querier, none error, sql string, args ...any) (T, error) {
	rows, _ := q.Query(ctx, sql, args...)
	found, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
	return found, IfNone(err, none)
}

// Column returns the values of a query that has one column.
func Column[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, _ := q.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Value returns the result of a query that has one row and one column.
func Value[T any](ctx context.Context, q Querier, sql string, args ...any) (value T, err error) {
	err = q.QueryRow(ctx, sql, args...).Scan(&value)
	return value, err
}

// Repeat runs a statement until it affects no row, so that a large delete takes many short transactions.
func (db *DB) Repeat(ctx context.Context, sql string, args ...any) error {
	for {
		done, err := db.Exec(ctx, sql, args...)
		if err != nil || done.RowsAffected() == 0 {
			return err
		}
	}
}

// IfNone returns none, which may be nil, in place of the error of a query that found no row.
func IfNone(err, none error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return none
	}
	return err
}

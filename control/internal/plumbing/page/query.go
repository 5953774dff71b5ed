package page

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
)

// Query reads a page of rows whose columns are T's fields. In sql, $1 is the position of the cursor, or else start,
// and $2 is the LIMIT; args follow.
func Query[T, Position any](ctx context.Context, db postgres.Querier, request Request, start Position,
	position func(T) Position, sql string, args ...any) (Of[T], error) {
	from, err := Decode(request.Cursor, start)
	if err != nil {
		return Of[T]{}, err
	}
	rows, _ := db.Query(ctx, sql, append([]any{from, request.Limit + 1}, args...)...)
	items, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	return Cut(items, request.Limit, position), err
}

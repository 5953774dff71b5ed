package page

import (
	"context"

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
	items, err := postgres.Rows[T](ctx, db, sql, append([]any{from, request.Limit + 1}, args...)...)
	return Cut(items, request.Limit, position), err
}

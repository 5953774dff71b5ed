package page

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// Request asks for a page.
type Request struct {
	Cursor string `query:"cursor" maxLength:"2000" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

// Of is one page of a list.
type Of[T any] struct {
	Items      []T     `json:"items" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"null on the last page."`
	Partial    bool    `json:"partial,omitempty" doc:"The search stopped before the page was full. next_cursor goes on with it."`
}

// Whole returns a list that has one page.
func Whole[T any](items []T) Of[T] { return With(items, "") }

// With returns a page that the given cursor continues, unless it is empty.
func With[T any](items []T, next string) Of[T] {
	p := Of[T]{Items: items}
	if items == nil {
		p.Items = []T{}
	}
	if next != "" {
		p.NextCursor = &next
	}
	return p
}

// Cut makes a page from up to limit+1 items. position says where an item stands in the list.
func Cut[T, Position any](items []T, limit int, position func(T) Position) Of[T] {
	if len(items) <= limit {
		return Whole(items)
	}
	return With(items[:limit], Encode(position(items[limit-1])))
}

// Encode makes a cursor of a position, which must be plain data.
func Encode[Position any](position Position) string {
	text, err := json.Marshal(position)
	if err != nil {
		panic(err)
	}
	return "1" + base64.RawURLEncoding.EncodeToString(text)
}

// Decode reads a cursor. An empty one gives start.
func Decode[Position any](cursor string, start Position) (Position, error) {
	if cursor == "" {
		return start, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor[1:])
	if err != nil || cursor[0] != '1' || json.Unmarshal(text, &start) != nil {
		return start, problem.Invalid("cursor", "is not a next_cursor of this list")
	}
	return start, nil
}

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

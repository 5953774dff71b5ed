package analytics

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/shared/linkkey"
)

// backend holds the clicks. Links, the applied batches and the horizon are in
// Postgres whichever it is. Its arguments have been checked.
type backend interface {
	// write stores an intake if, and only if, tx commits.
	write(ctx context.Context, tx pgx.Tx, in *intake) error
	// flush makes what has been committed visible to questions.
	flush(ctx context.Context) error
	maintain(ctx context.Context, now int64) error

	// summarise adds the question's clicks to sum, and gives stats its misses and any notes of the backend's own.
	summarise(ctx context.Context, q *question, sum *summary, stats *Stats) error
	top(ctx context.Context, q *question, limit int) ([]TopLink, error)
	page(ctx context.Context, p *pager) error

	totals(ctx context.Context, keys []linkkey.Key) ([]Total, error)
	// trends fills in each link's days from first to today.
	trends(ctx context.Context, keys []linkkey.Key, first, today int32, trends [][]int64) error
	lastClicked(ctx context.Context, keys []linkkey.Key) ([]time.Time, error)
	hottest(ctx context.Context, today int32, limit int) ([]linkkey.Key, error)
}

// inPostgres is the default backend. Its methods stand beside those of Store that call them.
type inPostgres struct{ *Store }

func (inPostgres) flush(context.Context) error { return nil }

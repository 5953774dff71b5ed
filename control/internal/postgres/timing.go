package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
)

// timer measures each statement, and each batch as one.
type timer struct{ seconds prometheus.Histogram }

type beganKey struct{}

func newTimer() timer {
	return timer{prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "pipit_database_query_seconds", Help: "Time of statements in Postgres. A batch counts as one.",
		Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.25, 1, 5, 30},
	})}
}

// QueryTimes returns the histogram of the pool's statements.
func (db *DB) QueryTimes() prometheus.Collector { return db.timer.seconds }

func (timer) begin(ctx context.Context) context.Context {
	return context.WithValue(ctx, beganKey{}, time.Now())
}

func (t timer) end(ctx context.Context) {
	if began, ok := ctx.Value(beganKey{}).(time.Time); ok {
		t.seconds.Observe(time.Since(began).Seconds())
	}
}

func (t timer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return t.begin(ctx)
}

func (t timer) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return t.begin(ctx)
}

func (t timer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) { t.end(ctx) }
func (t timer) TraceBatchEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchEndData) { t.end(ctx) }
func (timer) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData)       {}

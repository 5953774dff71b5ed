package feed

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

// Edge is what operators see of an edge.
type Edge struct {
	ID            string    `json:"id"`
	Name          string    `json:"name"`
	Version       string    `json:"version"`
	Lacks         []string  `json:"lacks,omitempty" doc:"Settings that it is too old to honour, and that are refused."`
	NoCountries   bool      `json:"no_countries,omitempty" doc:"It has no source of countries, so every visitor's is unknown."`
	UnlistedProxy string    `json:"unlisted_proxy,omitempty" doc:"An address outside its --trusted-proxies that has lately forwarded most visitors."`
	Connected     bool      `json:"connected" doc:"It has reported within five seconds."`
	Ready         bool      `json:"ready"`
	Position      int64     `json:"position" doc:"How far it has applied the change feed."`
	Lag           int64     `json:"lag" doc:"Events that it has not applied: at its last report, or now if it is not connected."`
	LagMS         float64   `json:"lag_ms" doc:"The age of the oldest of those events."`
	Redirects     uint64    `json:"redirects" doc:"Since it started."`
	HitRate       float64   `json:"hit_rate" doc:"The share of its redirects that came from memory."`
	SpoolBytes    int64     `json:"spool_bytes" doc:"Clicks on its disk that are not yet counted."`
	DroppedClicks uint64    `json:"dropped_clicks"`
	SeenAt        time.Time `json:"seen_at"`
}

// RecordEdge stores an edge's report, with its lag at this moment.
func RecordEdge(ctx context.Context, db *postgres.DB, status *wire.EdgeStatus) error {
	_, err := db.Exec(ctx, `
		INSERT INTO edges (id, status, behind, lag_ms, seen_at)
		SELECT $1, $2, greatest(0, position - $3),
			coalesce((SELECT 1000 * extract(epoch FROM clock_timestamp() - at) FROM feed_events
				WHERE position > $3 ORDER BY position LIMIT 1), 0), now()
		FROM feed_head WHERE one
		ON CONFLICT (id) DO UPDATE
		SET status = excluded.status, behind = excluded.behind, lag_ms = excluded.lag_ms, seen_at = excluded.seen_at`,
		status.ID, status, status.Cursor.Position)
	return err
}

// Edges lists the edges that have reported within a day.
func Edges(ctx context.Context, db *postgres.DB) ([]Edge, error) {
	rows, _ := db.Query(ctx, `SELECT status, behind, lag_ms, seen_at, seen_at > now() - interval '5 seconds' FROM edges
		ORDER BY id`)
	edges, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Edge, err error) {
		var s wire.EdgeStatus
		err = row.Scan(&s, &e.Lag, &e.LagMS, &e.SeenAt, &e.Connected)
		e.ID, e.Name, e.Version = s.ID, s.Name, s.Version
		e.Ready, e.Position = s.Ready && e.Connected, s.Cursor.Position
		e.Redirects, e.SpoolBytes, e.DroppedClicks = s.Redirects, s.SpoolBytes, s.DroppedClicks
		e.Lacks, e.NoCountries, e.UnlistedProxy = s.Lacks(), s.NoCountries, s.UnlistedProxy
		e.HitRate = min(1, float64(s.MemoryHits)/float64(max(s.Redirects, 1)))
		return e, err
	})
	for i := 0; i < len(edges) && err == nil; i++ {
		if e := &edges[i]; !e.Connected {
			err = db.QueryRow(ctx, `
				SELECT greatest(0, position - $1),
					coalesce((SELECT 1000 * extract(epoch FROM now() - at) FROM feed_events
						WHERE position > $1 ORDER BY position LIMIT 1), 0)
				FROM feed_head WHERE one`, e.Position).Scan(&e.Lag, &e.LagMS)
		}
	}
	return edges, err
}

// LackCountries reports whether a connected edge has no source of countries.
func LackCountries(ctx context.Context, db *postgres.DB) (bool, error) {
	return postgres.Value[bool](ctx, db, `SELECT EXISTS (
		SELECT FROM edges WHERE seen_at > now() - $1::interval AND status->>'no_countries' = 'true')`, awayGrace)
}

// ForgetEdges drops the edges that have been silent for a day.
func ForgetEdges(ctx context.Context, db *postgres.DB) error {
	_, err := db.Exec(ctx, `DELETE FROM edges WHERE seen_at < now() - interval '1 day'`)
	return err
}

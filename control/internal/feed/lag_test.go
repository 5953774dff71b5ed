package feed

import (
	"testing"

	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/wire"
)

func TestASilentEdgeFallsBehindAndIsThenForgotten(t *testing.T) {
	db := pgtest.New(t)
	list := func() []Edge {
		check(t, ForgetEdges(t.Context(), db))
		edges, err := Edges(t.Context(), db)
		check(t, err)
		return edges
	}
	status := wire.EdgeStatus{ID: "e", Cursor: commit(t, db, 1, "a"), Ready: true, Redirects: 4, MemoryHits: 3}
	commit(t, db, 2, "a")
	exec(t, db, `UPDATE feed_events SET at = at - interval '1 minute'`)
	check(t, RecordEdge(t.Context(), db, &status))
	commit(t, db, 3, "a")
	if e := list()[0]; !e.Connected || !e.Ready || e.Lag != 1 || e.LagMS < 60_000 || e.HitRate != 0.75 {
		t.Errorf("just after its report: %+v", e)
	}
	exec(t, db, `UPDATE edges SET seen_at = now() - interval '1 minute'`)
	if e := list()[0]; e.Connected || e.Ready || e.Lag != 2 {
		t.Errorf("after a minute: %+v", e)
	}
	exec(t, db, `UPDATE edges SET seen_at = now() - interval '25 hours'`)
	if edges := list(); len(edges) != 0 {
		t.Errorf("after a day: %+v", edges)
	}
}

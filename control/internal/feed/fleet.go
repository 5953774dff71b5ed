package feed

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

// awayGrace is how long a silent edge still counts as connected here, since it or control may only be restarting.
const awayGrace = time.Minute

// Fleet knows which edges are older than control. A nil one knows of none. It is safe for concurrent use.
type Fleet struct {
	loading sync.Mutex
	older   atomic.Pointer[[]olderEdge]
}

type olderEdge struct {
	wire.EdgeStatus
	lacks     []string
	connected bool
}

func isOlder(s *wire.EdgeStatus) bool { return s.FirstRelease() || len(s.Lacks()) > 0 }

func (f *Fleet) olderEdges() []olderEdge {
	if f == nil || f.older.Load() == nil {
		return nil
	}
	return *f.older.Load()
}

// Refresh reads the reports that all instances have taken.
func (f *Fleet) Refresh(ctx context.Context, db *postgres.DB) error {
	f.loading.Lock()
	defer f.loading.Unlock()
	rows, _ := db.Query(ctx, `SELECT status, seen_at > now() - $1::interval FROM edges ORDER BY id`, awayGrace)
	all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e olderEdge, err error) {
		err = row.Scan(&e.EdgeStatus, &e.connected)
		e.lacks = e.Lacks()
		return e, err
	})
	if err != nil {
		return err
	}
	older := slices.DeleteFunc(all, func(e olderEdge) bool { return !isOlder(&e.EdgeStatus) })
	f.older.Store(&older)
	return nil
}

// Record stores an edge's report. That an older edge has come or gone counts at once on this instance.
func (f *Fleet) Record(ctx context.Context, db *postgres.DB, status *wire.EdgeStatus) error {
	if err := RecordEdge(ctx, db, status); err != nil {
		return err
	}
	listed := slices.ContainsFunc(f.olderEdges(), func(e olderEdge) bool { return e.ID == status.ID && e.connected })
	if listed == isOlder(status) {
		return nil
	}
	return f.Refresh(ctx, db)
}

// HasFirstRelease reports whether an edge of the first release has been seen within a day.
func (f *Fleet) HasFirstRelease() bool {
	return slices.ContainsFunc(f.olderEdges(), func(e olderEdge) bool { return e.FirstRelease() })
}

// Honours reports whether every edge that has been seen within a day knows a setting.
func (f *Fleet) Honours(setting string) bool {
	return !slices.ContainsFunc(f.olderEdges(), func(e olderEdge) bool { return slices.Contains(e.lacks, setting) })
}

// Allow refuses a write that adds a setting which a connected edge would ignore. What was there before may stay, so
// that such a link can still be corrected. The two lists are asked for only if some edge lacks a setting.
func (f *Fleet) Allow(before, after func() []string) error {
	for _, e := range f.olderEdges() {
		if !e.connected || len(e.lacks) == 0 {
			continue
		}
		for _, setting := range after() {
			if slices.Contains(e.lacks, setting) && !slices.Contains(before(), setting) {
				_, field, _ := strings.Cut(setting, ".")
				field, _, _ = strings.Cut(field, "=")
				return problem.Conflict(field, "the edge %q (version %s) is too old to honour this; upgrade it first",
					cmp.Or(e.Name, e.ID), e.Version)
			}
		}
	}
	return nil
}

// Installation reads the number that names this installation in Redis.
func Installation(ctx context.Context, db postgres.Querier) (int64, error) {
	return postgres.Value[int64](ctx, db, `SELECT id FROM installation WHERE one`)
}

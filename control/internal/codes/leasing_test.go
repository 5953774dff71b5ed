package codes

import (
	"context"
	"sync"
	"testing"

	"pipit/control/internal/postgres"
	"pipit/control/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func next(t *testing.T, s *Segments) int64 {
	t.Helper()
	id, err := s.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func exec(t *testing.T, db postgres.Querier, sql string) {
	t.Helper()
	if _, err := db.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

// settle waits for the lease on its way, if there is one.
func settle(s *Segments) {
	s.mu.Lock()
	pending := s.pending
	s.mu.Unlock()
	if pending != nil {
		<-pending.done
	}
}

func TestTwoAllocatorsNeverShareAnID(t *testing.T) {
	db := pgtest.New(t)
	allocators := []*Segments{NewSegments(db), NewSegments(db)}
	taken := make([][]int64, 8)
	var callers sync.WaitGroup
	for i := range taken {
		callers.Go(func() {
			for range 5 * minStep {
				id, err := allocators[i%2].Next(t.Context())
				if err != nil {
					t.Error(err)
					return
				}
				taken[i] = append(taken[i], id)
			}
		})
	}
	callers.Wait()
	seen := map[int64]bool{}
	for _, ids := range taken {
		for _, id := range ids {
			if seen[id] {
				t.Fatalf("ID %d was issued twice", id)
			}
			seen[id] = true
		}
	}
}

func TestALargerSegmentIsFetchedAheadAndOutlastsAnOutage(t *testing.T) {
	db := pgtest.New(t)
	s := NewSegments(db)
	const used = minStep*4/5 + 1
	for range used {
		next(t, s)
	}
	settle(s)
	supply := s.Supply()
	if supply != 3*minStep-used {
		t.Fatalf("%d IDs are in hand", supply)
	}

	exec(t, db, `ALTER TABLE segments RENAME TO away`)
	for range supply {
		next(t, s)
	}
	if id, err := s.Next(t.Context()); err == nil {
		t.Fatalf("got ID %d from nowhere", id)
	}
	exec(t, db, `ALTER TABLE away RENAME TO segments`)
	if id := next(t, s); id != 3*minStep {
		t.Fatalf("after the outage: ID %d", id)
	}
}

func TestADatabaseThatWentBackDoesNotRepeatOurOwnIDs(t *testing.T) {
	db := pgtest.New(t)
	s := NewSegments(db)
	next(t, s)
	exec(t, db, `UPDATE segments SET high = 0`)
	s.Discard()
	if id := next(t, s); id < minStep {
		t.Fatalf("got ID %d of the first segment again", id)
	}
}

func TestDiscardAlsoDropsALeaseOnItsWay(t *testing.T) {
	db := pgtest.New(t)
	s := NewSegments(db)
	blocker, err := db.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = blocker.Rollback(context.Background()) }()
	exec(t, blocker, `LOCK segments`)
	s.take(t.Context())
	s.Discard()
	if err := blocker.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	settle(s)
	if err := Jump(t.Context(), db, 5000); err != nil {
		t.Fatal(err)
	}
	if id := next(t, s); id != 5000+restoreGap {
		t.Fatalf("got ID %d, want the first after the jump", id)
	}
}

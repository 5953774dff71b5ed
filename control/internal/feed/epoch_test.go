package feed

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"pipit/control/internal/postgres"
	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/wire"
)

const lostIDs = 500_000_000

// loseCommits restores the database to before two commits and a lease of lostIDs,
// and returns the cursor of someone who saw them. meanwhile runs before the restore.
func loseCommits(t *testing.T, db *postgres.DB, meanwhile func()) wire.Cursor {
	t.Helper()
	commit(t, db, 1, "kept")
	exec(t, db, `CREATE TABLE backup AS TABLE feed_head`)
	exec(t, db, fmt.Sprint(`UPDATE segments SET high = `, lostIDs))
	commit(t, db, 1, "lost")
	witness := commit(t, db, 2, "lost")
	if meanwhile != nil {
		meanwhile()
		witness = headOf(t, db)
	}
	exec(t, db, `
		DELETE FROM feed_head; INSERT INTO feed_head TABLE backup; DELETE FROM feed_past_epochs;
		DELETE FROM feed_events WHERE position > 1; DELETE FROM links WHERE code = 'lost'; UPDATE segments SET high = 0`)
	return witness
}

func wantBroken(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrBroken) {
		t.Errorf("got %v, want ErrBroken", err)
	}
}

func wantJump(t *testing.T, db *postgres.DB, from wire.Cursor) {
	t.Helper()
	if head, high := headOf(t, db), number(t, db, `SELECT high FROM segments`); head.Epoch == from.Epoch || high <= from.Issued {
		t.Errorf("after %+v the head is %+v, and IDs go on from %d", from, head, high)
	}
}

func TestLostCommitsStartOneEpochAndJumpTheIDs(t *testing.T) {
	for name, since := range map[string]int{"behind the witness": 0, "level with it": 2, "past it": 4} {
		t.Run(name, func(t *testing.T) {
			db := pgtest.New(t)
			witness := loseCommits(t, db, nil)
			for range since {
				commit(t, db, 2, "lost") // the same payload as in the lost history
			}
			var edges sync.WaitGroup
			for range 4 {
				edges.Go(func() { wantBroken(t, replay(t, db, witness)) })
			}
			edges.Wait()
			wantJump(t, db, witness)
			if ended := number(t, db, `SELECT count(*) FROM feed_past_epochs`); ended != 1 || witness.Issued != lostIDs {
				t.Errorf("%d epochs ended, and the witness knew of %d IDs", ended, witness.Issued)
			}
		})
	}
}

func TestAnEpochThatWasItselfLostStartsANewOne(t *testing.T) {
	db := pgtest.New(t)
	witness := loseCommits(t, db, func() {
		_, err := StartEpoch(t.Context(), db)
		check(t, err)
	})
	wantBroken(t, replay(t, db, witness))
	wantJump(t, db, witness)
	head := headOf(t, db)
	if wantBroken(t, replay(t, db, witness)); headOf(t, db) != head {
		t.Error("the same witness started a second epoch")
	}
}

func TestALateWitnessOfMoreIDsJumpsThemAgain(t *testing.T) {
	db := pgtest.New(t)
	witness, restored := loseCommits(t, db, nil), headOf(t, db)
	_, err := StartEpoch(t.Context(), db)
	check(t, err)
	wantJump(t, db, restored)
	wantBroken(t, replay(t, db, witness))
	wantJump(t, db, witness)
}

func TestACursorThatIsMerelyOldStartsNoEpoch(t *testing.T) {
	db := pgtest.New(t)
	ended := commit(t, db, 1, "a")
	pruned, err := StartEpoch(t.Context(), db)
	check(t, err)
	kept := commit(t, db, 2, "a")
	head := commit(t, db, 3, "a")
	exec(t, db, fmt.Sprint(`DELETE FROM feed_events WHERE position <= `, kept.Position))
	for _, cursor := range []wire.Cursor{{}, ended, pruned} {
		wantBroken(t, replay(t, db, cursor))
	}
	check(t, replay(t, db, kept))
	if now := headOf(t, db); now != head {
		t.Fatalf("the head moved to %+v", now)
	}
}

func TestAHubThatSawLostCommitsBreaksItsStreamsAndGoesOn(t *testing.T) {
	db := pgtest.New(t)
	var (
		hub    *Hub
		breaks <-chan struct{}
	)
	witness := loseCommits(t, db, func() { hub, breaks = runHub(t, db) })
	ctx := patience(t)
	select {
	case <-breaks:
	case <-ctx.Done():
		t.Fatal("the hub noticed nothing")
	}
	wantJump(t, db, witness)

	// A stream of the new epoch works until that one ends too.
	wantBroken(t, hub.Stream(ctx, headOf(t, db), true, func(wire.Frame, bool) error {
		_, err := StartEpoch(ctx, db)
		return err
	}))
}

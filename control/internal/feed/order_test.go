package feed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/wire"
)

// runHub starts an instance's hub. The channel gets a value for each break.
func runHub(t *testing.T, db *postgres.DB) (*Hub, <-chan struct{}) {
	t.Helper()
	hub, err := NewHub(t.Context(), db)
	check(t, err)
	breaks := make(chan struct{}, 10)
	hub.OnEvent = func(context.Context, *wire.Event) error { return nil }
	hub.OnBreak = func(context.Context) error { breaks <- struct{}{}; return nil }
	var running sync.WaitGroup
	running.Go(func() { hub.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return hub, breaks
}

func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestFollowersSeeEveryCommitOnceAndInOrderUnderConcurrentWriters(t *testing.T) {
	const writers, each = 6, 40 // more than a page
	db := pgtest.New(t)
	start, enough := headOf(t, db), errors.New("enough")
	follow := func(hub *Hub) {
		at, seen := start, map[wire.Change]bool{}
		err := hub.Stream(patience(t), start, true, func(f wire.Frame, _ bool) error {
			if f.Head != nil {
				if *f.Head != at {
					return fmt.Errorf("the head %+v came at %+v", *f.Head, at)
				}
				return nil
			}
			changes, err := f.Event.Changes()
			if err != nil || !f.Event.Follows(at) {
				return errors.Join(err, fmt.Errorf("the event %+v came at %+v", f.Event.Cursor, at))
			}
			if at, seen[changes.Links[0]] = f.Event.Cursor, true; at.Position == writers*each {
				return enough
			}
			return nil
		})
		if !errors.Is(err, enough) || len(seen) != writers*each {
			t.Errorf("a follower saw %d commits: %v", len(seen), err)
		}
	}

	poked, _ := runHub(t, db)
	polling, _ := runHub(t, db)
	var all sync.WaitGroup
	all.Go(func() { follow(poked) })
	all.Go(func() { follow(polling) })
	for w := range writers {
		all.Go(func() {
			for i := range each {
				commit(t, db, 1, fmt.Sprint(w, "-", i))
				poked.Poke()
				if i == each/2 {
					all.Go(func() { follow(poked) }) // joins midway
					// A writer that rolls back must leave no gap.
					_ = db.Tx(t.Context(), func(tx pgx.Tx) error {
						_, err := Append(t.Context(), tx, &wire.Changes{})
						return errors.Join(err, enough)
					})
				}
			}
		})
	}
	all.Wait()
	follow(polling) // and one that starts after the end
}

func TestTheHeadOfAStreamIsReadAfterTheRequest(t *testing.T) {
	db := pgtest.New(t)
	hub, err := NewHub(t.Context(), db) // never run, so it lags
	check(t, err)
	want := commit(t, db, 1, "a")
	var frames []wire.Frame
	check(t, hub.Stream(t.Context(), hub.Cursor(), false, func(f wire.Frame, _ bool) error {
		frames = append(frames, f)
		return nil
	}))
	if len(frames) != 2 || frames[0].Event.Cursor != want || *frames[1].Head != want {
		t.Fatalf("got %+v", frames)
	}
}

func TestTheHubPushesAnEventWithoutWaitingForAHeartbeat(t *testing.T) {
	db := pgtest.New(t)
	hub, _ := runHub(t, db)
	pushed, commits := errors.New("pushed"), 0
	// Only a pushed event is idle: one found by a heartbeat has a head behind it.
	err := hub.Stream(patience(t), hub.Cursor(), true, func(f wire.Frame, idle bool) error {
		if f.Event != nil && idle {
			return pushed
		}
		if commits++; f.Head != nil {
			commit(t, db, 1, fmt.Sprint(commits))
		}
		return nil
	})
	if !errors.Is(err, pushed) {
		t.Fatalf("no event was pushed: %v", err)
	}
}

func TestAnEventHasABoundedSize(t *testing.T) {
	err := pgtest.New(t).Tx(t.Context(), func(tx pgx.Tx) error {
		_, err := Append(t.Context(), tx, &wire.Changes{Links: make([]wire.Change, wire.MaxChanges+1)})
		return err
	})
	if err == nil {
		t.Fatal("it was appended")
	}
}

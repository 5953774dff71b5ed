package chores

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pipit/control/internal/postgres"
	"pipit/control/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// start runs an instance until the returned function is called, or the test ends.
func start(t *testing.T, db *postgres.DB, period time.Duration, step Step) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { Run(ctx, db, "chore", period, step) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func receive(t *testing.T, places <-chan string) string {
	t.Helper()
	select {
	case place := <-places:
		return place
	case <-time.After(lease / 2): // anything slower has waited for a lease to lapse
		t.Fatal("the chore did not run")
		return ""
	}
}

// reporting sends each place at which it is called, and then takes the step.
func reporting(places chan<- string, step Step) Step {
	return func(ctx context.Context, place string) (string, error) {
		select {
		case places <- place:
			return step(ctx, place)
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

var nothing = Whole(func(context.Context) error { return nil })

func TestOneInstanceWorksAtATime(t *testing.T) {
	db, places := pgtest.New(t), make(chan string)
	var working atomic.Int64
	for range 4 {
		start(t, db, time.Millisecond, reporting(places, Whole(func(ctx context.Context) error {
			defer working.Add(-1)
			if working.Add(1) > 1 && ctx.Err() == nil {
				t.Error("two instances work at once")
			}
			_, err := db.Exec(ctx, `SELECT pg_sleep(0.005)`) // work that outlasts the period
			return err
		})))
	}
	for range 30 {
		receive(t, places)
	}
}

func TestAFailedStepIsRepeatedAndTheNextRoundStartsOver(t *testing.T) {
	db, places := pgtest.New(t), make(chan string)
	failed := false
	start(t, db, time.Millisecond, reporting(places, func(_ context.Context, place string) (string, error) {
		if place == "b" && !failed {
			failed = true
			return "", errors.New("once")
		}
		return map[string]string{"": "a", "a": "b"}[place], nil
	}))
	var got []string
	for range 5 {
		got = append(got, receive(t, places))
	}
	if want := []string{"", "a", "b", "b", ""}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestAnotherInstanceResumesAtOnceAfterAShutdown(t *testing.T) {
	db, places := pgtest.New(t), make(chan string)
	stop := start(t, db, time.Hour, reporting(places, func(ctx context.Context, place string) (string, error) {
		if place == "" {
			return "halfway", nil
		}
		<-ctx.Done()
		return "", ctx.Err()
	}))
	receive(t, places)
	receive(t, places)
	stop()
	start(t, db, time.Hour, reporting(places, nothing))
	if place := receive(t, places); place != "halfway" {
		t.Fatalf("resumed at %q", place)
	}
}

func TestALapsedLeaseOrAnImpossibleOneIsTakenOver(t *testing.T) {
	for _, due := range []time.Duration{-time.Second, 24 * time.Hour} {
		db, places := pgtest.New(t), make(chan string)
		if _, err := db.Exec(t.Context(), `INSERT INTO chores VALUES ('chore', 1, now() + $1::interval, 'left')`, due); err != nil {
			t.Fatal(err)
		}
		start(t, db, time.Hour, reporting(places, nothing))
		if place := receive(t, places); place != "left" {
			t.Errorf("due in %v: resumed at %q", due, place)
		}
	}
}

func TestAFrequentChoreWritesLessOftenThanItRuns(t *testing.T) {
	db, places := pgtest.New(t), make(chan string)
	start(t, db, time.Millisecond, reporting(places, nothing))
	const rounds = 50
	writes := map[string]bool{}
	for range rounds {
		receive(t, places)
		version, err := postgres.Value[string](t.Context(), db, `SELECT xmin::text FROM chores`)
		if err != nil {
			t.Fatal(err)
		}
		writes[version] = true
	}
	if len(writes) > rounds/2 {
		t.Errorf("%d writes in %d rounds", len(writes), rounds)
	}
}

func TestAShutdownBetweenRoundsLeavesTheChoreDue(t *testing.T) {
	db, places := pgtest.New(t), make(chan string)
	stop := start(t, db, time.Second, reporting(places, nothing))
	receive(t, places)
	stop()
	due, err := postgres.Value[bool](t.Context(), db, `SELECT due <= now() + interval '1 second' FROM chores`)
	if err != nil || !due {
		t.Errorf("due: %v (%v)", due, err)
	}
}

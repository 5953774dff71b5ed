package webhooks

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/wire"
)

func TestTrimKeepsWhatIsPendingAndNewLongest(t *testing.T) {
	f := newFixture(t, nil) // with room for three
	want := func(subjects string, dropped int64) {
		t.Helper()
		must(t, f.Trim(t.Context()))
		var got []string
		for _, d := range f.deliveries() {
			got = append(got, d.Subject)
		}
		if strings.Join(got, " ") != subjects || f.webhook().Dropped != dropped {
			t.Errorf("kept %q and dropped %d, want %q and %d", got, f.webhook().Dropped, subjects, dropped)
		}
	}
	f.queue(pending, "a")
	f.queue(failed, "b")
	f.queue(delivered, "c", "d")
	want("d b a", 0)
	f.queue(pending, "e", "f", "g")
	want("g f e", 1)
	f.exec(`UPDATE webhook_deliveries SET state = 'delivered', due_at = now() - interval '61 minutes' WHERE subject = 'f'`)
	want("g e", 1)

	must(t, f.Delete(t.Context(), admin, f.id))
	must(t, f.Trim(t.Context()))
	var left int
	if must(t, f.db.QueryRow(t.Context(), `SELECT count(*) FROM webhook_deliveries`).Scan(&left)); left != 0 {
		t.Errorf("%d deliveries outlive their webhook", left)
	}
}

func TestAWorkspaceHasALimitOfWebhooks(t *testing.T) {
	f := newFixture(t, nil)
	for n := 2; n <= maxPerWorkspace+1; n++ {
		if _, err := f.Create(t.Context(), admin, f.webhook().Settings); problem.Is(err, problem.KindConflict) != (n > maxPerWorkspace) {
			t.Errorf("webhook %d: %v", n, err)
		}
	}
}

func TestTheFeedIsHeldUntilItsEventsAreQueued(t *testing.T) {
	f := newFixture(t, nil)
	f.exec(`UPDATE webhooks SET events = $1`, []string{Clicks})
	holds := func() bool {
		held, err := f.HoldsFeed(t.Context(), time.Minute)
		must(t, err)
		return held
	}
	_, err := feed.StartEpoch(t.Context(), f.db) // which is an event too, and must not stop the queueing
	must(t, err)
	if holds() {
		t.Error("held for an event that is too young to be cut")
	}
	if f.exec(`UPDATE feed_events SET at = now() - interval '2 minutes'`); !holds() {
		t.Error("not held for an old event that is not queued")
	}
	if must(t, untilDone((&changeQueuer{Service: f.Service}).step)(t.Context())); holds() {
		t.Error("still held after the event was queued")
	}
}

func TestClicksAreNotEvenDescribedWhenNobodyWantsThem(t *testing.T) {
	f := newFixture(t, nil)
	must(t, f.db.Tx(t.Context(), func(tx pgx.Tx) error {
		return f.QueueClicks(t.Context(), tx, wire.BatchID{}, func() []analytics.AppliedClick {
			t.Error("the clicks were asked for")
			return nil
		})
	}))
}

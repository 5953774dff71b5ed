package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestAHookCommitsOnceWithItsBatch(t *testing.T) {
	f := newFixture(t)
	f.exec(`CREATE TABLE heard (click text)`)
	f.OnApplied(func(ctx context.Context, tx pgx.Tx, batch wire.BatchID, clicks func() []analytics.AppliedClick) error {
		for _, c := range clicks() {
			line := fmt.Sprintf("%d.%d %d %s %s %t %s", batch.Seq, c.Index, c.Workspace, c.Key.Code, c.Time.Format(time.TimeOnly), c.Bot, c.Browser)
			if _, err := tx.Exec(ctx, `INSERT INTO heard VALUES ($1)`, line); err != nil {
				return err
			}
		}
		return nil
	})
	refusal := errors.New("not now")
	f.OnApplied(func(context.Context, pgx.Tx, wire.BatchID, func() []analytics.AppliedClick) error { return refusal })

	ours, theirs := f.link(1, 1, "z"), f.link(2, 2, "a")
	head := visit(theirs, f.clock.Add(-time.Hour))
	head.Flags = wire.ClickHead
	batches := []wire.Batch{
		f.batch(visit(ours, f.clock), visit(linkkey.Key{Domain: 1, Code: "none"}, f.clock), head),
		f.batch(visit(ours, f.clock)),
	}
	if err := f.Ingest(t.Context(), batches); !errors.Is(err, refusal) {
		t.Fatalf("got %v", err)
	}
	refusal = nil
	for range 2 {
		must(t, f.Ingest(t.Context(), batches))
	}
	var got []string
	must(t, f.db.QueryRow(t.Context(), `SELECT array_agg(click ORDER BY click) FROM heard`).Scan(&got))
	want := []string{"0.0 1 z 12:00:00 false firefox", "0.2 2 a 11:00:00 true firefox", "1.0 1 z 12:00:00 false firefox"}
	if clicks := f.stats(ofWorkspace()).Clicks; !slices.Equal(got, want) || clicks != 2 {
		t.Errorf("got %q and %d clicks", got, clicks)
	}
}

package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/shared/pace"
)

// commitContext outlasts ctx, since a caller that leaves must not leave the outcome open.
func commitContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}

func unconfirmed(err error) error {
	return problem.Unavailable(fmt.Errorf("commit: %w", err), "the database did not confirm the write, "+
		"which may have been made; repeat the request, with the same Idempotency-Key if it had one")
}

// CommitWith ends the work of Tx: it sends the last statements and the commit together. The locks
// that those take, the feed's above all, are then not held for a round trip, which is long from another region.
func CommitWith(ctx context.Context, tx pgx.Tx, batch *pgx.Batch) error {
	ctx, cancel := commitContext(ctx)
	defer cancel()
	batch.Queue(`COMMIT`)
	err := tx.SendBatch(ctx, batch).Close()
	// A transaction that is open and has failed shows that the commit did not run.
	if err == nil || Code(err) != "" && tx.Conn().PgConn().TxStatus() == 'E' {
		return err
	}
	return unconfirmed(err)
}

// WaitForWrites returns once every transaction that had written before the call has ended, and is visible.
func (db *DB) WaitForWrites(ctx context.Context) error {
	next, err := Value[string](ctx, db, `SELECT pg_current_xact_id()::text`)
	for ended := false; err == nil; {
		err = db.QueryRow(ctx, `SELECT pg_snapshot_xmin(pg_current_snapshot()) > $1::text::xid8`, next).Scan(&ended)
		if ended {
			return db.WaitForCommits(ctx)
		}
		pace.Wait(ctx, 20*time.Millisecond)
	}
	return err
}

package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"pipit/control/internal/plumbing/problem"
)

// commitContext outlasts ctx, since a caller that leaves must not leave the outcome open.
func commitContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}

func unconfirmed(err error) error {
	return problem.Unavailable(fmt.Errorf("commit: %w", err),
		"the database did not confirm the write, which may have been made; repeat the request, with the same Idempotency-Key if it had one")
}

// CommitWith ends the work of Tx: it sends the last statements and the commit together. The locks
// that those take, the feed's above all, are then not held for a round trip, which is long from another region.
func CommitWith(ctx context.Context, tx pgx.Tx, batch *pgx.Batch) error {
	ctx, cancel := commitContext(ctx)
	defer cancel()
	batch.Queue(`COMMIT`)
	err := tx.SendBatch(ctx, batch).Close()
	// A transaction that is open and has failed shows that the commit did not run.
	if _, refused := errors.AsType[*pgconn.PgError](err); err == nil || refused && tx.Conn().PgConn().TxStatus() == 'E' {
		return err
	}
	return unconfirmed(err)
}

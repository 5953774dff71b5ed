package chstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/postgres"
)

// ClickHouse cannot join a transaction of Postgres. So the transaction that records
// a batch puts its inserts, ready to send, in click_outbox. Any instance then sends
// each until ClickHouse confirms it, always with the same bytes and the same token.

// setLongTimeout lets a transaction wait for ClickHouse, or work on a large block.
var setLongTimeout = fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = %d`,
	3*statementTimeout.Milliseconds()/2)

// enqueue puts a block in the outbox.
func (b *block) enqueue(ctx context.Context, tx pgx.Tx) error {
	var targets []string
	var bodies [][]byte
	for table := range b.rows {
		if body := b.rows[table].Seal(); body != nil {
			targets, bodies = append(targets, insertTargets[table]), append(bodies, body)
		}
	}
	_, err := tx.Exec(ctx, `INSERT INTO click_outbox (target, body) SELECT * FROM unnest($1::text[], $2::bytea[])`,
		targets, bodies)
	return err
}

// Flush sends what the outbox holds now, oldest first, except what another caller
// is sending. It stops at the first failure, so an unconfirmed insert is repeated
// long before ClickHouse forgets its token.
func (s *Store) Flush(ctx context.Context) error {
	select {
	case s.senders <- struct{}{}:
		defer func() { <-s.senders }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.use(ctx, func(context.Context) error { return nil }); err != nil {
		return err
	}
	var last *int64
	if err := s.db.QueryRow(ctx, `SELECT max(id) FROM click_outbox`).Scan(&last); err != nil || last == nil {
		return err
	}
	for {
		// The time runs from before the row is locked, so a process that stalls for longer
		// than it holds the lock sends nothing.
		bounded, cancel := context.WithTimeout(ctx, statementTimeout+statementTimeout/4)
		err := s.db.Tx(bounded, func(tx pgx.Tx) error { return s.sendOldest(bounded, tx, *last) })
		cancel()
		if err != nil {
			return postgres.IfNone(err, nil)
		}
	}
}

func (s *Store) sendOldest(ctx context.Context, tx pgx.Tx, last int64) error {
	if _, err := tx.Exec(ctx, setLongTimeout); err != nil {
		return err
	}
	var token, target string
	var body []byte
	if err := tx.QueryRow(ctx, `
		DELETE FROM click_outbox WHERE id = (
			SELECT id FROM click_outbox WHERE id <= $1 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING token::text, target, body`, last).Scan(&token, &target, &body); err != nil {
		return err
	}
	return s.use(ctx, func(ctx context.Context) error {
		return s.client.Insert(ctx, target, body, clickhouse.Settings{
			"insert_deduplication_token": token, "insert_deduplicate": "1", "async_insert": "0",
			// One block, however large: it is then stored at once, and cut up the same way when repeated.
			"max_insert_block_size": "1000000000", "min_insert_block_size_rows": "1000000000",
			"min_insert_block_size_bytes":     "1000000000000",
			"max_partitions_per_insert_block": "0",
		})
	})
}

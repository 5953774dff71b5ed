package analytics

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/plumbing/problem"
)

// statementTimeout bounds each question to ClickHouse, and each insert.
const statementTimeout = 60 * time.Second

// inClickHouse is the backend for --clickhouse-url.
type inClickHouse struct {
	*Store
	client *clickhouse.Client
	// ready is true once the schema has been checked, and until something fails.
	ready atomic.Bool
	// silentUntil is when Briefly asks again, after a timeout.
	silentUntil atomic.Pointer[time.Time]
	// senders bounds the connections to Postgres that a silent ClickHouse can tie up.
	senders chan struct{}
}

// UseClickHouse makes the store keep its clicks in ClickHouse. It connects to
// nothing, and must come before any other use of the store.
func (s *Store) UseClickHouse(url string) error {
	client, err := clickhouse.New(url)
	if err != nil {
		return fmt.Errorf("--clickhouse-url: %w", err)
	}
	s.backend = &inClickHouse{Store: s, client: client, senders: make(chan struct{}, 4)}
	return nil
}

// use runs work against a ClickHouse that has the schema.
func (h *inClickHouse) use(ctx context.Context, work func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	err := h.prepare(bounded)
	if err == nil {
		err = work(bounded)
	}
	if err == nil || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	h.ready.Store(false)
	cause := errors.New(err.Error()) // an error of the network would pass for an outage of Postgres
	return fmt.Errorf("%w: %w", problem.Unavailable(cause, "ClickHouse, which holds the clicks, is not available"), cause)
}

var querySettings = clickhouse.Settings{
	"max_query_size":     strconv.Itoa(16 << 20), // for lists of links
	"max_execution_time": strconv.Itoa(int(statementTimeout.Seconds())),
}

func (h *inClickHouse) query(ctx context.Context, sql string, scan func(*clickhouse.Row)) error {
	return h.use(ctx, func(ctx context.Context) error { return h.client.Query(ctx, sql, querySettings, scan) })
}

// maintain drops the days that were past the horizon at its last call, so that no
// question that began before then loses clicks while it runs.
func (h *inClickHouse) maintain(ctx context.Context, now int64) error {
	horizon, err := readHorizon(ctx, h.db)
	if err != nil && !errors.Is(err, errMoved) {
		return err
	}
	if _, err := h.advanceHorizon(ctx, now); err != nil {
		return err
	}
	if err := h.flush(ctx); err != nil {
		return err
	}
	var expired []int32
	if err := h.query(ctx, fmt.Sprintf(`SELECT DISTINCT toInt32OrZero(partition_id) AS day FROM system.parts
		WHERE database = %s AND table = 'clicks' AND active AND day < %d`, clickhouse.Quote(h.client.Database()), dayOf(horizon)),
		func(row *clickhouse.Row) { expired = append(expired, row.Int32()) }); err != nil {
		return err
	}
	for _, day := range expired {
		// A busy day is larger than what ClickHouse drops without being told to.
		drop := fmt.Sprintf(`ALTER TABLE clicks DROP PARTITION ID '%d' SETTINGS max_partition_size_to_drop = 0`, day)
		if err := h.use(ctx, func(ctx context.Context) error { return h.client.Exec(ctx, drop) }); err != nil {
			return err
		}
	}
	return nil
}

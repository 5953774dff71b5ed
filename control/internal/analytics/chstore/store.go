package chstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

const (
	briefTimeout = 3 * time.Second
	// timeoutMemory keeps a silent ClickHouse from costing each caller that wait.
	timeoutMemory = 15 * time.Second
)

// Briefly gives up quietly on a question that gets no answer soon.
func (s *Store) Briefly(ctx context.Context, ask func(context.Context) error) error {
	if until := s.silentUntil.Load(); until != nil && time.Now().Before(*until) {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	err := ask(brief)
	if ctx.Err() != nil || !problem.Is(err, problem.KindUnavailable) {
		return err
	}
	if brief.Err() != nil {
		s.silentUntil.Store(new(time.Now().Add(timeoutMemory)))
	}
	return nil
}

// statementTimeout bounds each question to ClickHouse, and each insert.
const statementTimeout = 60 * time.Second

// Store implements analytics.Store.
type Store struct {
	db     *postgres.DB
	client *clickhouse.Client
	// ready is true once the schema has been checked, and until something fails.
	ready atomic.Bool
	// silentUntil is when Briefly asks again, after a timeout.
	silentUntil atomic.Pointer[time.Time]
	// senders bounds the connections to Postgres that a silent ClickHouse can tie up.
	senders chan struct{}
}

// New checks the URL, and connects to nothing.
func New(db *postgres.DB, url string) (*Store, error) {
	client, err := clickhouse.New(url)
	if err != nil {
		return nil, fmt.Errorf("--clickhouse-url: %w", err)
	}
	return &Store{db: db, client: client, senders: make(chan struct{}, 4)}, nil
}

// Repair knows of no error that another try would avoid.
func (*Store) Repair(_ context.Context, _ *analytics.Intake, err error) error { return err }

// horizonOf reads the horizon whether or not the history has been moved.
func horizonOf(ctx context.Context, db postgres.Querier) (int64, error) {
	horizon, err := analytics.ReadHorizon(ctx, db)
	if errors.Is(err, analytics.ErrMoved) {
		err = nil
	}
	return horizon, err
}

// use runs work against a ClickHouse that has the schema.
func (s *Store) use(ctx context.Context, work func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	err := s.prepare(bounded)
	if err == nil {
		err = work(bounded)
	}
	if err == nil || errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	s.ready.Store(false)
	cause := errors.New(err.Error()) // an error of the network would pass for an outage of Postgres
	return fmt.Errorf("%w: %w",
		problem.Unavailable(cause, "ClickHouse, which holds the clicks, is not available"), cause)
}

var querySettings = clickhouse.Settings{
	"max_query_size":   strconv.Itoa(16 << 20), // for lists of links
	"max_ast_elements": "1000000", "max_expanded_ast_elements": "1000000",
	"max_execution_time": strconv.Itoa(int(statementTimeout.Seconds())),
}

func (s *Store) query(ctx context.Context, sql string, scan func(*clickhouse.Row)) error {
	return s.use(ctx, func(ctx context.Context) error { return s.client.Query(ctx, sql, querySettings, scan) })
}

// Maintain drops the days that were past the horizon at its last call, so that no
// question that began before then loses clicks while it runs.
func (s *Store) Maintain(ctx context.Context, now int64, retention time.Duration) error {
	horizon, err := horizonOf(ctx, s.db)
	if err != nil {
		return err
	}
	if _, err := analytics.AdvanceHorizon(ctx, s.db, now, retention); err != nil {
		return err
	}
	inPostgres := s.expireUnmoved(ctx, now, retention)
	if err := s.Flush(ctx); err != nil {
		return errors.Join(inPostgres, err)
	}
	return errors.Join(inPostgres, s.dropBefore(ctx, "clicks", horizon), s.dropBefore(ctx, "suspects", horizon))
}

func (s *Store) dropBefore(ctx context.Context, table string, horizon int64) error {
	var expired []int32
	if err := s.query(ctx, fmt.Sprintf(`SELECT DISTINCT toInt32OrZero(partition_id) AS day FROM system.parts
		WHERE database = %s AND table = '%s' AND active AND day < %d`,
		clickhouse.Quote(s.client.Database()), table, period.DayOf(horizon)),
		func(row *clickhouse.Row) { expired = append(expired, row.Int32()) }); err != nil {
		return err
	}
	for _, day := range expired {
		// A busy day is larger than what ClickHouse drops without being told to.
		drop := fmt.Sprintf(`ALTER TABLE %s DROP PARTITION ID '%d' SETTINGS max_partition_size_to_drop = 0`, table, day)
		if err := s.use(ctx, func(ctx context.Context) error { return s.client.Exec(ctx, drop) }); err != nil {
			return err
		}
	}
	return nil
}

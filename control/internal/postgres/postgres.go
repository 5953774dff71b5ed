package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// DB is a pool of connections to the primary.
type DB struct {
	*pgxpool.Pool
	// Replica is nil unless OpenReplica was called.
	Replica *Replica
	pooler  pooler
	shares  shares
	timer   timer
	sharded atomic.Bool
	// migrated has the names of background migrations that are known to have finished.
	migrated sync.Map
}

// Querier is a pool or a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Every query here goes by an index and joins by key. A plan made while a table
// was small would scan it, and would stay in use while an import fills it.
const sessionSettings = `SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off`

// One stuck writer would hold the feed's counter, and with it every other writer. On Citus, rows are locked on workers.
const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'; ` +
	`SET LOCAL citus.propagate_set_commands = 'local'; SET LOCAL lock_timeout = '5s'`

// Behind a pooler the session's settings go with each transaction. Queries outside one are planned afresh.
var beginPooled = begin + "; " + strings.ReplaceAll(sessionSettings, "SET ", "SET LOCAL ")

// Open checks the URL and returns a pool of up to size connections, unless the
// URL has its own pool_max_conns. It connects on first use.
func Open(ctx context.Context, url string, size int32) (*DB, error) {
	return open(ctx, url, size, true)
}

func open(ctx context.Context, url string, size int32, primary bool) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("is not a Postgres URL such as postgres://user:password@host:5432/pipit")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = size
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 3 * time.Second
	}
	if config.ConnConfig.ValidateConnect == nil && primary {
		// A standby could confirm a 404 for a link that exists.
		config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsPrimary
	}
	if config.PingTimeout == 0 {
		config.PingTimeout = time.Second // an idle connection to a silent server is dropped
	}
	db := &DB{pooler: pooler{modeIsSet: strings.Contains(url, "default_query_exec_mode")}, timer: newTimer()}
	config.ConnConfig.Tracer = struct {
		timer
		*shares
	}{db.timer, &db.shares}
	servers := &timelines{of: map[net.Conn]string{}}
	config.BeforeConnect, config.BeforeClose = db.pooler.adapt, servers.forget
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, config.ConnConfig.ConnectTimeout)
		defer cancel()
		if !db.Pooled() {
			if _, err := conn.Exec(ctx, sessionSettings); err != nil {
				return err
			}
		}
		if err := db.learnDialect(ctx, conn); err != nil || !primary {
			return err
		}
		return servers.record(ctx, conn)
	}
	db.Pool, err = pgxpool.NewWithConfig(ctx, config)
	return db, err
}

// Tx runs work in a transaction, again if it lost a deadlock: so work must not change what it starts from, nor send
// a batch that was made outside it. An error from the commit itself is an Unavailable problem that says that the
// work may be done.
func (db *DB) Tx(ctx context.Context, work func(pgx.Tx) error) error {
	for attempt := 1; ; attempt++ {
		err := db.tx(ctx, work)
		switch code := Code(err); {
		case code == "40P01" && attempt < 4:
			continue
		case code == "25006" || code == "57P01": // now a standby, or shut down: so are the other connections
			db.Reset()
		}
		return err
	}
}

func (db *DB) tx(ctx context.Context, work func(pgx.Tx) error) error {
	options := pgx.TxOptions{BeginQuery: begin}
	if db.Pooled() {
		options.BeginQuery = beginPooled
	}
	conn, err := db.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	tx, err := conn.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	err = work(tx)
	if conn.Conn().PgConn().TxStatus() == 'I' { // by CommitWith
		return err
	}
	ctx, cancel := commitContext(ctx)
	defer cancel()
	if err != nil {
		_ = tx.Rollback(ctx) // on failure pgx closes the connection, which rolls back too
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return unconfirmed(err)
	}
	return nil
}

// Size is the bytes that the database takes on its server's disk, without the WAL.
func (db *DB) Size(ctx context.Context) (int64, error) {
	return Value[int64](ctx, db, `SELECT pg_database_size(current_database())`)
}

// The SQLSTATEs of a duplicate key, and of a wait for a lock that took too long.
const (
	UniqueViolation  = "23505"
	LockNotAvailable = "55P03"
)

// Code returns the SQLSTATE of an error, or "".
func Code(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// IsOutage reports an error that says nothing about the request: the database
// was away, busy or too slow.
func IsOutage(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Citus has no code of its own for a worker that is lost within a transaction.
		workerLost := refusal.Code == "XX000" && (strings.HasPrefix(refusal.Message, "failure on connection") ||
			strings.Contains(refusal.Where, "while executing command on"))
		return workerLost || slices.Contains([]string{"08", "25", "40", "53", "55", "57", "58"}, refusal.Code[:2])
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	return connecting || network || pgconn.SafeToRetry(err) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled)
}

// The first keys of our advisory locks, each of which lasts for a transaction.
const (
	LockMigration = 0x70697001 + iota
	LockLoops
	LockLane
	LockDomains
	LockFold
	LockConversions
	LockBackfill
	LockClaims
	LockWords
)

// Null stores a zero value as NULL, which takes no space in a row.
func Null[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

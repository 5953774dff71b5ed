package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Share is a kind of work, which has connections that no other kind can take. A context carries it.
type Share int

// The shares of a pool.
const (
	Writes  Share = iota // and whatever names no share
	Reads                // of the API and the dashboard
	Reports              // stats, top links and single clicks
	Edges                // look-ups, the feed and admissions, for which visitors wait
	Spends               // of limited links' clicks, which can wait for locks
	Clicks               // from the edges' spools
	Chores
)

// twentieths is how much of a pool each share has to itself, rounded down. The rest is common.
var twentieths = [...]int32{Writes: 3, Reads: 2, Reports: 3, Edges: 3, Spends: 1, Clicks: 1, Chores: 2}

type shareKey struct{}

// As returns a context whose statements use a share.
func As(ctx context.Context, share Share) context.Context {
	return context.WithValue(ctx, shareKey{}, share)
}

// Divide keeps each kind of work from taking the connections of another. Call it before the first statement.
func (db *DB) Divide() {
	left := db.Config().MaxConns
	for share, part := range twentieths {
		db.shares.own[share] = make(semaphore, db.Config().MaxConns*part/20)
		left -= int32(cap(db.shares.own[share]))
	}
	db.shares.common = make(semaphore, left)
	if db.Replica != nil {
		db.Replica.Divide()
	}
}

// semaphore holds a value for each connection in use.
type semaphore chan struct{}

// shares has a caller take a permit before it gets a connection. It is the pool's tracer, so nothing goes around it.
type shares struct {
	own    [len(twentieths)]semaphore
	common semaphore // nil until the pool is divided
}

// take returns nil only if ctx has ended.
func (s *shares) take(ctx context.Context) semaphore {
	share, _ := ctx.Value(shareKey{}).(Share)
	own, common := s.own[share], s.common
	select {
	case own <- struct{}{}:
		return own
	default:
	}
	if share == Reports && cap(own) > 0 { // more at once would only take the database's cores from the rest
		common = nil
	}
	select {
	case own <- struct{}{}:
		return own
	case common <- struct{}{}:
		return common
	case <-ctx.Done():
		return nil
	}
}

type permitKey struct{}

const permitName = "permit"

// TraceAcquireStart cannot fail. It returns with no permit only when ctx has ended, which the pool then refuses.
func (s *shares) TraceAcquireStart(
	ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData,
) context.Context {
	if s.common == nil {
		return ctx
	}
	return context.WithValue(ctx, permitKey{}, s.take(ctx))
}

func (s *shares) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, data pgxpool.TraceAcquireEndData) {
	permit, _ := ctx.Value(permitKey{}).(semaphore)
	if data.Conn == nil {
		permit.release()
		return
	}
	data.Conn.PgConn().CustomData()[permitName] = permit
}

func (s *shares) TraceRelease(_ *pgxpool.Pool, data pgxpool.TraceReleaseData) {
	data.Conn.PgConn().CustomData()[permitName].(semaphore).release()
}

func (s semaphore) release() {
	if s != nil {
		<-s
	}
}

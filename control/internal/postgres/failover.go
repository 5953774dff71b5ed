package postgres

import (
	"context"
	"net"
	"sync"

	"github.com/jackc/pgx/v5"
)

// timelines ends the connections to a primary that has been replaced. One that
// has lost power or its network closes none, so their queries would wait for good.
type timelines struct {
	mu sync.Mutex
	of map[net.Conn]string
}

// record notes a new connection's timeline, which each promotion raises, and closes those of earlier ones.
func (t *timelines) record(ctx context.Context, conn *pgx.Conn) error {
	var timeline string // eight hexadecimal digits
	err := conn.QueryRow(ctx, `SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)`, pgx.QueryExecModeExec).
		Scan(&timeline)
	if Code(err) != "" && !conn.IsClosed() {
		return nil // some hosted databases do not tell
	} else if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for socket, own := range t.of {
		if own < timeline {
			delete(t.of, socket)
			go func() { _ = socket.Close() }() // closing TLS can block
		}
	}
	t.of[conn.PgConn().Conn()] = timeline
	return nil
}

func (t *timelines) forget(conn *pgx.Conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.of, conn.PgConn().Conn())
}

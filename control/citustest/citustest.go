// Package citustest gives a test a database of its own on the Citus cluster at PIPIT_TEST_CITUS_URL.
package citustest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Shards is few, since every test makes them anew.
const Shards = 4

// Coordinator returns the URL of a database whose pg_dist_node lists the coordinator and
// its workers, or "". Its user must be a superuser on each of them, with one password.
func Coordinator() string { return os.Getenv("PIPIT_TEST_CITUS_URL") }

type node struct {
	Host  string
	Port  int
	Group int
}

// NewDatabase makes an empty database on every node, and joins them. Call drop even after an error.
func NewDatabase(ctx context.Context) (address string, drop func(), err error) {
	var nodes []node
	name := "pipit_test_" + strings.ToLower(rand.Text()[:12])
	coordinator, err := url.Parse(Coordinator())
	on := func(n node, database string) string {
		u := *coordinator
		u.Host, u.Path = fmt.Sprintf("%s:%d", n.Host, n.Port), database
		return u.String()
	}
	drop = func() {
		for _, n := range nodes {
			_ = run(context.WithoutCancel(ctx), on(n, coordinator.Path),
				`DROP DATABASE IF EXISTS `+name+` WITH (FORCE)`)
		}
	}
	var conn *pgx.Conn
	if err == nil {
		conn, err = pgx.Connect(ctx, Coordinator())
	}
	if err == nil {
		defer func() { _ = conn.Close(ctx) }()
		nodes, err = listNodes(ctx, conn)
	}
	if err != nil {
		return "", drop, fmt.Errorf("PIPIT_TEST_CITUS_URL: %w", err)
	}
	var joins []string
	for _, n := range nodes {
		if err := run(ctx, on(n, coordinator.Path), `CREATE DATABASE `+name); err != nil {
			return "", drop, err
		}
		if err := run(ctx, on(n, name), `CREATE EXTENSION IF NOT EXISTS citus`); err != nil {
			return "", drop, err
		}
		join := map[bool]string{true: "citus_set_coordinator_host", false: "citus_add_node"}[n.Group == 0]
		joins = append(joins, fmt.Sprintf(`SELECT %s('%s', %d)`, join, n.Host, n.Port))
	}
	address = on(nodes[0], name)
	return address, drop, run(ctx, address, joins...)
}

// listNodes also takes a lock until conn closes: adding a node rewrites the roles, which all databases share.
func listNodes(ctx context.Context, conn *pgx.Conn) ([]node, error) {
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtext('pipit tests'))`); err != nil {
		return nil, err
	}
	rows, _ := conn.Query(ctx, `SELECT nodename, nodeport, groupid FROM pg_dist_node
		WHERE noderole = 'primary' ORDER BY groupid`)
	nodes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[node])
	if err == nil && (len(nodes) < 3 || nodes[0].Group != 0) {
		return nil, fmt.Errorf("pg_dist_node has %d nodes, and needs the coordinator and two workers", len(nodes))
	}
	return nodes, err
}

func run(ctx context.Context, address string, statements ...string) error {
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// Package pgtest gives each test a real, freshly migrated database.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"pipit/control/citustest"
	"pipit/control/internal/postgres"
	"pipit/shared/localserver"
)

var (
	server    localserver.Postgres
	admin     *postgres.DB
	databases atomic.Int64
)

// Main runs a package's tests with a private Postgres. Call it from TestMain.
func Main(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	server = localserver.Postgres{Password: rand.Text(), Throwaway: true,
		Settings: []string{"fsync=off", "max_connections=300"}}
	server.Dir, err = os.MkdirTemp("", "pipit-pg-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(server.Dir) }()
	server.Address, err = localserver.FreeAddress()
	if err != nil {
		return err
	}
	process, err := server.Start(ctx)
	if err != nil {
		return err
	}
	defer process.Stop()

	template, err := postgres.Open(ctx, server.URL("template1"), 1)
	if err != nil {
		return err
	}
	err = template.Migrate(ctx)
	template.Close()
	if err != nil {
		return err
	}
	admin, err = postgres.Open(ctx, server.URL("postgres"), 1)
	if err != nil {
		return err
	}
	defer admin.Close()
	m.Run() // the testing package exits with its result
	return nil
}

// New returns a database of the test's own. If PIPIT_TEST_CITUS_URL is set, it is sharded over that cluster.
func New(t testing.TB) *postgres.DB {
	t.Helper()
	if citustest.Coordinator() == "" {
		return Open(t, NewURL(t, "template1"))
	}
	db := Unsharded(t)
	Shard(t, db, citustest.Shards)
	return db
}

// Unsharded returns a migrated database on Citus that is not distributed yet, or skips the test.
func Unsharded(t testing.TB) *postgres.DB {
	t.Helper()
	if citustest.Coordinator() == "" {
		t.Skip("set PIPIT_TEST_CITUS_URL to run this on Citus")
	}
	url, drop, err := citustest.NewDatabase(t.Context())
	t.Cleanup(drop)
	if err != nil {
		t.Fatal(err)
	}
	db := Open(t, url)
	if err := db.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return db
}

// Shard distributes a database of Unsharded.
func Shard(t testing.TB, db *postgres.DB, shards int) {
	t.Helper()
	if _, err := db.Distribute(t.Context(), shards, func(string) {}); err != nil {
		t.Fatal(err)
	}
}

// NewURL copies a database and returns the copy's URL: template1 is migrated, template0 empty.
func NewURL(t testing.TB, template string) string {
	t.Helper()
	name := fmt.Sprintf("test%d", databases.Add(1))
	if _, err := admin.Exec(t.Context(), "CREATE DATABASE "+name+" TEMPLATE "+template); err != nil {
		t.Fatal(err)
	}
	return server.URL(name)
}

// Open returns a pool that closes when the test ends.
func Open(t testing.TB, url string) *postgres.DB {
	t.Helper()
	db, err := postgres.Open(context.Background(), url, 16)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

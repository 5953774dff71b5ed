// Package chtest gives tests ClickHouse's current engine: chdb, behind a small HTTP front.
package chtest

import (
	"context"
	"crypto/rand"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pipit/control/internal/analytics/clickhouse"
	"pipit/shared/localserver"
)

// Engine is a ClickHouse that lasts as long as a test.
type Engine struct {
	server  url.URL
	dir     string
	process *localserver.Process
}

// Start returns the server that PIPIT_TEST_CLICKHOUSE_URL names, or else a private engine.
func Start(t testing.TB) *Engine {
	t.Helper()
	given := os.Getenv("PIPIT_TEST_CLICKHOUSE_URL")
	if given == "" {
		return StartPrivate(t)
	}
	server, err := url.Parse(given)
	if err != nil {
		t.Fatal("PIPIT_TEST_CLICKHOUSE_URL is not a URL")
	}
	return &Engine{server: *server}
}

// StartPrivate returns an engine that the test may kill.
func StartPrivate(t testing.TB) *Engine {
	t.Helper()
	address, err := localserver.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	e := &Engine{server: url.URL{Scheme: "http", Host: address}, dir: t.TempDir()}
	e.Revive(t)
	t.Cleanup(e.Kill)
	return e
}

// Private reports whether the engine is the test's own, and not a given server.
func (e *Engine) Private() bool { return e.process != nil }

// Kill ends a private engine as a crash would.
func (e *Engine) Kill() { e.process.End(syscall.SIGKILL) }

// Revive starts a private engine on the data that it has.
func (e *Engine) Revive(t testing.TB) {
	t.Helper()
	const self = "pipit/control/chtest" // with -trimpath, a program knows no folders
	folder, err := exec.Command("go", "list", "-f", "{{.Dir}}", self).Output()
	if err != nil {
		t.Fatal(err)
	}
	here := strings.TrimSpace(string(folder))
	chdb := filepath.Join(here, "../../.tools/chdb/node_modules/chdb")
	if _, err := os.Stat(chdb); err != nil {
		t.Skip("chdb, ClickHouse's engine, is not in .tools; `make test` installs it")
	}
	_, port, _ := net.SplitHostPort(e.server.Host)
	front := exec.Command("node", filepath.Join(here, "front.cjs"), chdb, e.dir, port)
	e.process, err = localserver.Start(front, filepath.Join(e.dir, "log"), syscall.SIGKILL)
	if err == nil {
		err = e.process.Await(t.Context(), func() bool { return localserver.Accepts(e.server.Host) })
	}
	if err != nil {
		t.Fatal(err)
	}
}

// NewURL names a database that does not exist yet. On a given server, it is dropped when the test ends.
func (e *Engine) NewURL(t testing.TB) string {
	t.Helper()
	database := e.server
	database.Path = "/pipit_test_" + rand.Text()
	client, err := clickhouse.New(database.String())
	if err != nil {
		t.Fatal("PIPIT_TEST_CLICKHOUSE_URL", err)
	}
	if !e.Private() {
		t.Cleanup(func() {
			if err := client.Server().Exec(context.Background(),
				"DROP DATABASE IF EXISTS "+client.Database()); err != nil {
				t.Error(err)
			}
		})
	}
	return database.String()
}

package localserver

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	return address
}

func occupy(t *testing.T, address string) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
}

func TestAnAddressIsHandedOutOnce(t *testing.T) {
	seen := map[string]bool{}
	for range 500 { // enough for random ports to repeat
		address := freeAddress(t)
		if seen[address] {
			t.Fatalf("%s came twice", address)
		}
		seen[address] = true
	}
}

func TestPostgresKeepsItsClusterThroughRestarts(t *testing.T) {
	p := Postgres{Dir: filepath.Join(t.TempDir(), "a folder"), Address: freeAddress(t), Password: "secret", Throwaway: true, Settings: []string{"fsync=off"}}
	if err := os.MkdirAll(filepath.Join(p.Dir, "data.new", "left by an interrupted run"), 0o700); err != nil {
		t.Fatal(err)
	}
	marker := filepath.Join(p.Dir, "data", "marker")
	for run, signal := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGINT} { // a crash, then a clean stop
		process, err := p.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(marker); (err == nil) != (run > 0) || !Accepts(p.Address) {
			t.Errorf("run %d: it does not listen, or not on the same cluster: %v", run, err)
		}
		process.End(signal)
		if err := os.WriteFile(marker, nil, 0o644); err != nil || Accepts(p.Address) {
			t.Fatalf("run %d: it still listens, or: %v", run, err)
		}
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "password")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the password was left in a file: %v", err)
	}

	occupy(t, p.Address)
	if _, err := p.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "already in use") {
		t.Errorf("on a taken port: %v", err)
	}
}

func TestAnotherProgramOnThePortIsNotTakenForRedis(t *testing.T) {
	r := Redis{Dir: t.TempDir(), Address: freeAddress(t), Password: "secret"}
	occupy(t, r.Address)
	if _, err := r.Start(t.Context()); err == nil || !strings.Contains(err.Error(), r.Address) {
		t.Fatalf("got %v", err)
	}
}

func TestAFailedStartShowsTheLog(t *testing.T) {
	r := Redis{Dir: t.TempDir(), Address: freeAddress(t), Password: "secret", Settings: []string{"no-such-setting 1"}}
	if _, err := r.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "no-such-setting") {
		t.Fatalf("got %v", err)
	}
}

func TestGivingUpOnAProcessStopsIt(t *testing.T) {
	process, err := Start(exec.Command("sleep", "600"), "", syscall.SIGTERM)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := process.Await(ctx, func() bool { cancel(); return false }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	select {
	case <-process.Exited():
	default:
		t.Error("the process still runs")
	}
}

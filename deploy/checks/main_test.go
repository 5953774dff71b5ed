//go:build deploy

package checks

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/localserver"
)

func TestMain(m *testing.M) { st.Main(m) }

// command prepares a tool, in the repository's root.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = "../..", stack.Environment()
	return cmd
}

// run returns the output of a tool that must succeed.
func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, output)
	}
	return string(output)
}

// refuses checks that a tool fails, and says why.
func refuses(t *testing.T, words, name string, args ...string) {
	t.Helper()
	if output, err := command(name, args...).CombinedOutput(); err == nil || !strings.Contains(string(output), words) {
		t.Errorf("%s %s ended with %v, want %q in:\n%s", name, strings.Join(args, " "), err, words, output)
	}
}

// serve runs a server until the test ends, and returns once it is ready.
func serve(t *testing.T, cmd *exec.Cmd, ready func() bool) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	process, err := localserver.Start(cmd, log, syscall.SIGTERM)
	st.Must(t, err)
	t.Cleanup(func() {
		if process.Stop(); t.Failed() {
			text, _ := os.ReadFile(log)
			t.Logf("the log of %s ends with:\n%s", cmd.Path, text[max(0, len(text)-2000):])
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	st.Must(t, process.Await(ctx, ready))
}

func accepts(address string) func() bool { return func() bool { return localserver.Accepts(address) } }

func freeAddress(t *testing.T) string {
	address, err := localserver.FreeAddress()
	st.Must(t, err)
	return address
}

func hostOf(url string) string     { return strings.TrimPrefix(url, "http://") }
func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../..", path))
	st.Must(t, err)
	return string(text)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	st.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// adapt returns a shipped file with its addresses replaced by the test's, given as old and new in turn.
// One that is missing ends the test, since the server would then be given an address that is not ours.
func adapt(t *testing.T, path string, pairs ...string) string {
	t.Helper()
	text := read(t, path)
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("%s no longer has %q", path, pairs[i])
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

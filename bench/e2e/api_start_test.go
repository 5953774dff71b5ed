package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/localserver"
)

func badConfigurationNamesTheFlag(t *testing.T, s *stack.Stack) {
	// The first instance holds these addresses, so a start that wrongly gets that far fails too, about another flag.
	for _, wrong := range []string{
		"--admin-key=hush", "--edge-token=" + s.AdminKey, "--code-secret=", "--database-url=", "--database-url=postgres://user:hush@[", "--redis-url=redis://:hush@[",
		"--base-url=example.com/path", "--code-length=4", "--api-rate-limit=-1", "--allowed-schemes=javascript", "--trusted-proxies=proxy",
		"--geoip-db=missing.mmdb", "--reserved-words=missing.txt", "--blocklist=missing.txt", "--click-retention=1h", "--checker-outage=maybe",
	} {
		flag, _, _ := strings.Cut(wrong, "=")
		output, err := s.Command(t.Context(), slices.Concat(s.Controls[0].Args, []string{wrong})...).CombinedOutput()
		if text := string(output); err == nil || !strings.Contains(text, ": "+flag) || strings.Contains(text, "hush") || strings.Contains(text, s.AdminKey) {
			t.Errorf("%s: got %v and %q, want a failure that names the flag and no secret", wrong, err, text)
		}
	}
	output, err := s.Command(t.Context(), slices.Concat(s.Controls[0].Args, []string{"--internal-listen=127.0.0.1:0"})...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "error: --listen") {
		t.Errorf("a taken address: got %v and %q", err, output)
	}
}

// descendants lists the processes below one.
func descendants(t *testing.T, root int) []int {
	table, err := exec.CommandContext(t.Context(), "ps", "-A", "-o", "pid=,ppid=").Output()
	st.Must(t, err)
	found := []int{root}
	for i := 0; i < len(found); i++ {
		for pair := range slices.Chunk(strings.Fields(string(table)), 2) {
			if pid, _ := strconv.Atoi(pair[0]); pair[1] == strconv.Itoa(found[i]) {
				found = append(found, pid)
			}
		}
	}
	return found[1:]
}

func TestUpKeepsItsDataAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	dir, addresses := filepath.Join(t.TempDir(), "my data"), make([]string, 2)
	for i := range addresses {
		var err error
		addresses[i], err = localserver.FreeAddress()
		st.Must(t, err)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(st.Bin, "pipit"), append(args, "--data-dir", dir)...)
		cmd.Env = stack.Environment()
		return cmd
	}
	for run := range 2 {
		log := filepath.Join(t.TempDir(), "up.log")
		up, err := localserver.Start(command("up", "--listen", addresses[0], "--edge-listen", addresses[1]), log, syscall.SIGINT)
		st.Must(t, err)
		t.Cleanup(up.Stop)
		var text []byte
		st.Must(t, up.Await(t.Context(), func() bool {
			text, _ = os.ReadFile(log)
			return strings.Contains(string(text), "Pipit is up")
		}))
		if strings.Contains(string(text), "not connected yet") {
			t.Errorf("a healthy start warns about Redis:\n%s", text)
		}
		if run == 0 {
			wantWords(t, outputOf(t, command("shorten", "https://example.com/kept", "--code", "kept")), "http://localhost:", "/kept\n")
			wantFailure(t, command("up", "--listen", "127.0.0.1:0", "--edge-listen", "127.0.0.1:0"), "--data-dir", "another")
		} else {
			wantWords(t, outputOf(t, command("links", "get", "kept")), "1 by people")
		}
		wantRedirect(t, st.Do(t, stack.Client{URL: "http://" + addresses[1]}, "GET", "/kept", nil), "https://example.com/kept")

		children := descendants(t, up.PID())
		if up.Stop(); len(children) < 3 || !strings.Contains(up.Failure().Error(), "exit status 0") {
			t.Fatalf("it had the processes %v, and %v", children, up.Failure())
		}
		for _, pid := range children {
			if syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d is left", pid)
			}
		}
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

type program struct {
	Common
	EdgeToken string
	Spool     Size `default:"1KiB"`
	Interrupt bool
}

func (p *program) Run(ctx context.Context) error {
	slog.Info("started")
	fmt.Printf("token=%q spool=%d\n", p.EdgeToken, p.Spool)
	if p.Interrupt {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			return err
		}
		<-ctx.Done()
		fmt.Println("stopped gracefully")
	}
	if p.EdgeToken == "fail" {
		return errors.New("it went wrong")
	}
	return nil
}

// TestMain lets the test binary stand in for a program, since Main exits.
func TestMain(m *testing.M) {
	if os.Getenv("CLI_TEST_PROGRAM") != "" {
		Main("example", "", &program{})
		return
	}
	m.Run()
}

func TestFlagsVariablesAndFiles(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("from file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const variable = "PIPIT_EDGE_TOKEN=from variable"
	file := "PIPIT_EDGE_TOKEN_FILE=" + secret
	for name, c := range map[string]struct {
		args  string
		env   []string
		want  string
		fails bool
	}{
		"a variable":              {"", []string{variable}, `token="from variable" spool=1024`, false},
		"a file":                  {"", []string{file}, `token="from file"`, false},
		"a flag beats a variable": {"--edge-token=flag", []string{variable}, `token="flag"`, false},
		"a flag beats a file":     {"--edge-token=flag", []string{file}, `token="flag"`, false},
		"a variable and a file":   {"", []string{variable, file}, "not both", true},
		"a missing file":          {"", []string{file + "-gone"}, "PIPIT_EDGE_TOKEN_FILE", true},
		"a size":                  {"--spool=2GB", nil, "spool=2000000000", false},
		"a bad size":              {"--spool=lots", nil, `--spool: "lots" is not a size`, true},
		"a size past 63 bits":     {"--spool=9EiB", nil, "is not a size", true},
		"a bad level":             {"--log-level=loud", nil, "--log-level", true},
		"a JSON log":              {"--log-format=json", nil, `"msg":"started"`, false},
		"the version":             {"--version", nil, "example " + Version(), false},
		"PIPIT_VERSION is free":   {"", []string{"PIPIT_VERSION=1.2.3"}, "token=", false},
		"a failure":               {"--edge-token=fail", nil, "example: error: it went wrong", true},
		"a signal":                {"--interrupt", nil, "stopped gracefully", false},
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], strings.Fields(c.args)...)
		cmd.Env = append([]string{"CLI_TEST_PROGRAM=1", "GORACE=atexit_sleep_ms=0"}, c.env...)
		if output, err := cmd.CombinedOutput(); (err != nil) != c.fails || !strings.Contains(string(output), c.want) {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}

func TestAShortSecretIsRefusedWithoutBeingShown(t *testing.T) {
	short := strings.Repeat("é", 31)
	if err := CheckSecret("--admin-key", short); err == nil || !strings.Contains(err.Error(), "--admin-key") || strings.Contains(err.Error(), "é") {
		t.Errorf("31 characters: %v", err)
	}
	if err := CheckSecret("--admin-key", short+"x"); err != nil {
		t.Errorf("32 characters: %v", err)
	}
}

// Package release guards what released programs stored and offered.
//
// Each folder of testdata was written by one release's own programs. The tests open them all with today's. To add
// a release, run this at its commit, keep the new folder, and set Latest:
//
//	go test ./bench/release -run TestRecord -record testdata/v2
//
// A folder is never edited or recorded again.
package release

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Latest is the commit of the newest release.
const Latest = "0bc691e34027e3f2c07198316f52bd78dfbfc2ff"

// Build writes the latest release's programs to bin, from the history of the repository that it runs in.
func Build(ctx context.Context, bin string) error {
	scratch, err := os.MkdirTemp("", "pipit-release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	root, err := exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel").Output()
	if err != nil {
		return fmt.Errorf("building the release needs a git clone of Pipit: %w", err)
	}
	archive := filepath.Join(scratch, "source.tar")
	for _, line := range [][]string{
		{"git", "-C", strings.TrimSpace(string(root)), "archive", "--output", archive, Latest},
		{"tar", "-xf", archive},
		{"go", "build", "-trimpath", "-ldflags=-w", "-o", bin + "/", "./control/cmd/pipit", "./edge/cmd/pipit-edge"},
	} {
		cmd := exec.CommandContext(ctx, line[0], line[1:]...)
		cmd.Dir = scratch
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building release %.7s, which a shallow clone lacks: %w\n%s", Latest, err, output)
		}
	}
	return nil
}

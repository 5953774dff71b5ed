package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Mutation takes a mechanism out of the source. Its fault must then break its promise.
type Mutation struct {
	Name, Fault, Promise string
	file, old, new       string
}

// Mutations lists them all.
var Mutations = []Mutation{
	{"stamp-check-in-memory", "none", "P3", "edge/internal/ledger/proof.go",
		"upTo >= l.changed[hash&l.mask].Load()", "true"},
	{"stamp-check-on-fill", "redis-misses-writes", "P3", "edge/internal/ledger/proof.go",
		" || l.outdated(key, hash, link.Version, link.Position)", ""},
	{"404-confirmation", "slow-edge", "P2", "edge/internal/redirect/search.go",
		"h.Feed.Confirm() != nil", "false"},
	{"batch-id", "lost-replies-control", "P5", "control/internal/analytics/streams.go",
		"WHERE NOT (SELECT applied @> seq FROM click_streams s WHERE s.stream = b.stream)", ""},
	{"id-jump", "postgres-restore-cold", "P1", "control/internal/feed/replay.go",
		"codes.Jump(ctx, tx, witness.Issued)", "func() error { _ = codes.Jump; return nil }()"},
	{"click-limit", "none", "P6", "control/internal/links/admit.go",
		"if l.MaxClicks == 0 {", "if true {"},
}

// Apply returns the path of the mutation's file under root, and its changed text.
func (m Mutation) Apply(root string) (path, mutated string, err error) {
	path = filepath.Join(root, m.file)
	source, err := os.ReadFile(path)
	if n := strings.Count(string(source), m.old); err == nil && n != 1 {
		err = fmt.Errorf("mutation %s: %s has %q %d times, not once", m.Name, m.file, m.old, n)
	}
	return path, strings.Replace(string(source), m.old, m.new, 1), err
}

// Build writes both programs to bin, with the mutation laid over the source, which stays as it is.
func (m Mutation) Build(ctx context.Context, bin string) error {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("mutations need Go and Pipit's source: %w", err)
	}
	path, mutated, err := m.Apply(strings.TrimSpace(string(root)))
	if err != nil {
		return err
	}
	copyPath, overlayPath := filepath.Join(bin, "mutated.go"), filepath.Join(bin, "overlay.json")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: copyPath}})
	if err := errors.Join(err, os.WriteFile(copyPath, []byte(mutated), 0o600), os.WriteFile(overlayPath, overlay, 0o600)); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-overlay", overlayPath, "-ldflags=-w", "-o", bin, "pipit/control/cmd/pipit", "pipit/edge/cmd/pipit-edge")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("mutation %s: %w\n%s", m.Name, err, output)
	}
	return nil
}

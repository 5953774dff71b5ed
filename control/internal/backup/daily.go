package backup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"pipit/control/internal/postgres"
	"pipit/shared/atomicfile"
	"pipit/shared/pace"
)

// Schedule holds the flags of daily backups.
type Schedule struct {
	Dir         string `placeholder:"DIR" help:"A folder that gets a backup every day, best on another disk."`
	Keep        int    `default:"7" help:"How many daily backups are kept."`
	WithSecrets bool   `help:"Put the secrets into the daily backups, unencrypted."`
}

// Prepare makes the folder, and names the first flag that is wrong.
func (s *Schedule) Prepare() error {
	if s.Keep < 1 {
		return errors.New("--backup-keep: must be 1 or more")
	}
	if s.Dir == "" {
		return nil
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("--backup-dir: %w", err)
	}
	trial, err := atomicfile.Create(filepath.Join(s.Dir, "pipit"))
	if err != nil {
		return fmt.Errorf("--backup-dir: %w", err)
	}
	return trial.Cleanup()
}

// Daily takes a backup whenever the newest in the folder is a day old.
type Daily struct {
	Schedule
	DB      *postgres.DB
	Secrets Secrets
	// Installation is in the files' names, so that a new one does not push out the backups of one that was lost.
	Installation int64
	// Overdue is true while a backup is due and has failed.
	Overdue atomic.Bool
}

// Run returns when ctx ends.
func (d *Daily) Run(ctx context.Context) {
	pace.Every(ctx, 10*time.Minute, "the daily backup", func(ctx context.Context) error {
		err := d.take(ctx, time.Now())
		d.Overdue.Store(err != nil)
		return err
	})
}

const stamp = "20060102T150405Z"

func (d *Daily) take(ctx context.Context, now time.Time) error {
	prefix := fmt.Sprintf("pipit-%08x-", uint32(d.Installation))
	entries, err := os.ReadDir(d.Dir)
	if err != nil {
		return err
	}
	var earlier []string // oldest first
	for _, entry := range entries {
		path := filepath.Join(d.Dir, entry.Name())
		if strings.HasPrefix(entry.Name(), "."+prefix) {
			if file, err := entry.Info(); err == nil && now.Sub(file.ModTime()).Abs() < 5*time.Minute {
				return nil // another instance is writing it
			}
			_ = os.Remove(path) // what a killed run has left
		}
		when, own := strings.CutPrefix(entry.Name(), prefix)
		taken, err := time.Parse(stamp+".backup", when)
		if !own || err != nil || taken.After(now) { // a clock that was once wrong must not stop the backups
			continue
		}
		if now.Sub(taken) < 24*time.Hour {
			return nil
		}
		earlier = append(earlier, path)
	}
	var secrets *Secrets
	if d.WithSecrets {
		secrets = &d.Secrets
	}
	path := filepath.Join(d.Dir, prefix+now.UTC().Format(stamp)+".backup")
	if err := Save(ctx, d.DB, secrets, path); err != nil {
		return err
	}
	slog.Info("took the daily backup", "file", path)
	for _, old := range earlier[:max(0, len(earlier)+1-d.Keep)] {
		err = errors.Join(err, os.Remove(old))
	}
	return err
}

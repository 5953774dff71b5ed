package edge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"pipit/edge/internal/spool"
	"pipit/shared/dirlock"
	"pipit/shared/pace"
)

// dataDir is the edge's claim on --data-dir.
type dataDir struct {
	path    string
	release func()
	failure atomic.Pointer[error]
}

func claimDataDir(path string) (*dataDir, error) {
	release, err := dirlock.Claim(path)
	if err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	return &dataDir{path: path, release: release}, nil
}

// watch makes the directory again when it is removed, and notices when clicks cannot be kept in it.
func (d *dataDir) watch(ctx context.Context, clicks *spool.Spool) {
	pace.Every(ctx, time.Second, "keeping --data-dir", func(context.Context) error {
		err := errors.Join(d.reclaim(), clicks.Check())
		d.failure.Store(&err)
		return err
	})
}

func (d *dataDir) reclaim() error {
	if _, err := os.Stat(filepath.Join(d.path, dirlock.FileName)); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	release, err := dirlock.Claim(d.path)
	if err != nil {
		return err
	}
	slog.Warn("--data-dir was removed, and is made again", "path", d.path)
	d.release()
	d.release = release
	return nil
}

// unusable says why the directory takes no clicks. A full one is no reason: an outage of control
// fills every edge's spool, and their links must go on.
func (d *dataDir) unusable() error {
	if err := d.failure.Load(); err != nil && *err != nil && !isFull(*err) {
		return fmt.Errorf("cannot keep clicks in --data-dir: %w", *err)
	}
	return nil
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

package blocklist

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A reader gives a list's bytes to accept if they may have changed. Otherwise tried is false.
type reader interface {
	read(ctx context.Context, now time.Time, accept func([]byte) error) (tried bool, err error)
}

type source struct {
	name    string // safe to show
	content atomic.Pointer[content]

	mu      sync.Mutex // guards the rest; matching never takes it
	reader  reader
	digest  [sha256.Size]byte
	failure error
}

func newSource(location string, refresh time.Duration) (*source, error) {
	if location == "" {
		return nil, errors.New("is empty")
	}
	if !strings.Contains(location, "://") {
		return &source{name: filepath.Base(location), reader: &file{path: location}}, nil
	}
	u, err := url.Parse(location)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("is neither a file's path nor a valid http or https URL")
	}
	if refresh <= 0 {
		return nil, fmt.Errorf("is a URL, so the refresh interval must be positive, not %s", refresh)
	}
	// Some feeds take their key as a folder, so only the last segment is shown.
	name := path.Join(u.Host, path.Base(u.Path))
	return &source{name: name, reader: &remote{url: location, refresh: refresh}}, nil
}

func (s *source) load(ctx context.Context, now time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tried, err := s.reader.read(ctx, now, s.accept); tried {
		s.failure = err
	}
	if s.failure != nil {
		return fmt.Errorf("blocklist %s: %w", s.name, s.failure)
	}
	return nil
}

func (s *source) accept(data []byte) error {
	digest := sha256.Sum256(data)
	if digest == s.digest {
		return nil
	}
	if old := s.content.Load(); len(data) == 0 && old != nil && old.count > 0 {
		return errors.New("has no bytes, as after a failed download; " +
			"to clear the list, leave a blank line or a comment in it")
	}
	c, err := parse(data)
	if err != nil {
		return err
	}
	if c.skipped > 0 {
		slog.Warn("a blocklist has lines that are not hosts or URLs",
			"list", s.name, "skipped", c.skipped, "first_line", c.firstSkipped)
	}
	s.digest = digest
	s.content.Store(c)
	return nil
}

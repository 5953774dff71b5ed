package feed

import (
	"context"
	"sync"
	"time"

	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

const (
	visibleEvery   = 100 * time.Millisecond
	visibleTimeout = 500 * time.Millisecond
	// maxInvisible bounds the events that a look-up reads while a worker is away.
	maxInvisible = 1000
)

// Visible follows how far the feed's writes are visible on every node of Citus. The zero value is ready.
type Visible struct {
	mu     sync.Mutex
	cursor wire.Cursor
	tried  time.Time
}

// Cursor returns a recent cursor, all of whose writes any later read sees.
func (s *Visible) Cursor(ctx context.Context, db *postgres.DB) (wire.Cursor, error) {
	head, err := Head(ctx, db)
	if err != nil {
		return head, err
	}
	s.mu.Lock()
	known := s.cursor
	usable := known.Epoch == head.Epoch && head.Position-known.Position <= maxInvisible
	due := !usable || known.Position < head.Position && time.Since(s.tried) > visibleEvery
	if due {
		s.tried = time.Now()
	}
	s.mu.Unlock()
	if !due {
		return known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, visibleTimeout)
	defer cancel()
	if err := db.WaitForCommits(ctx); err != nil && usable {
		return known, nil
	} else if err != nil {
		return head, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cursor = head
	return head, nil
}

// Package pace spaces out the turns of background loops.
package pace

import (
	"context"
	"log/slog"
	"time"
)

// Wait pauses for d, and reports false if ctx ended first.
func Wait(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return false
	case <-timer.C:
		return true
	}
}

// Every calls step at once and then after each pause, until ctx ends.
func Every(ctx context.Context, pause time.Duration, what string, step func(context.Context) error) {
	trouble := Trouble{What: what}
	for {
		err := step(ctx)
		if ctx.Err() != nil {
			return
		}
		trouble.Note(err)
		if !Wait(ctx, pause) {
			return
		}
	}
}

// Trouble logs when a repeated task starts to fail, once a minute while it
// does, and when it recovers. It is not safe for concurrent use.
type Trouble struct {
	What   string
	logged time.Time
}

// Note records the outcome of one try.
func (t *Trouble) Note(err error) {
	switch {
	case err != nil && time.Since(t.logged) > time.Minute:
		slog.Warn(t.What+" failed; retrying", "error", err)
		t.logged = time.Now()
	case err == nil && !t.logged.IsZero():
		slog.Info(t.What + " works again")
		t.logged = time.Time{}
	}
}

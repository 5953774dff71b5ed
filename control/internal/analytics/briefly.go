package analytics

import (
	"context"
	"time"

	"pipit/control/internal/plumbing/problem"
)

const (
	briefPatience = 3 * time.Second
	// silenceMemory keeps a silent ClickHouse from costing each caller that wait.
	silenceMemory = 15 * time.Second
)

// Briefly runs a question that the caller can do without. That ClickHouse gives no answer soon is no error.
func (s *Store) Briefly(ctx context.Context, ask func(context.Context) error) error {
	h, apart := s.backend.(*inClickHouse)
	if !apart {
		return ask(ctx)
	}
	if until := h.silentUntil.Load(); until != nil && time.Now().Before(*until) {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, briefPatience)
	defer cancel()
	err := ask(brief)
	if ctx.Err() != nil || !problem.Is(err, problem.KindUnavailable) {
		return err
	}
	if brief.Err() != nil {
		h.silentUntil.Store(new(time.Now().Add(silenceMemory)))
	}
	return nil
}

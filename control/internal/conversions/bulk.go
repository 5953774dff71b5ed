package conversions

import (
	"context"
	"errors"
	"io"
	"sync"

	"pipit/control/internal/access"
)

// Line is one row of a bulk request. Err is why it has no draft.
type Line struct {
	Number int
	Draft  Draft
	Err    error
}

// Stream is a bulk request's way in and out.
type Stream struct {
	// Next returns io.EOF after the last line.
	Next func() (Line, error)
	// Interrupt makes a waiting Next return.
	Interrupt func()
	// Emit gets a result for each line, in order.
	Emit func([]Line, []Result) error
}

// Bulk records a stream. Each transaction takes the lines that have arrived, so a slow sender gets prompt answers.
// A dry run's are always full, so that it sees as much as it can. If one fails as a whole, its lines get that error,
// and the stream ends there.
func (s *Service) Bulk(ctx context.Context, actor access.Actor, dryRun bool, stream Stream) error {
	ctx, cancel := context.WithCancel(ctx)
	queue := make(chan Line, MaxBatch)
	var reading sync.WaitGroup
	var readErr error
	reading.Go(func() {
		defer close(queue)
		readErr = readLines(ctx, stream.Next, queue)
	})
	defer reading.Wait()
	defer stream.Interrupt()
	defer cancel()
	for first := range queue {
		lines := []Line{first}
		for len(lines) < MaxBatch && len(queue) > 0 || dryRun && len(lines) < maxDryBatch {
			line, more := <-queue
			if !more {
				break
			}
			lines = append(lines, line)
		}
		results, failure := s.recordLines(ctx, actor, lines, dryRun)
		if err := stream.Emit(lines, results); err != nil || failure != nil {
			return err
		}
	}
	return readErr
}

// maxDryBatch is larger, since a line of a dry run sees only the others of its batch.
const maxDryBatch = 2 * MaxBatch

func readLines(ctx context.Context, next func() (Line, error), queue chan<- Line) error {
	for {
		line, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case queue <- line:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Service) recordLines(ctx context.Context, actor access.Actor, lines []Line, dryRun bool) ([]Result, error) {
	var drafts []Draft
	for _, line := range lines {
		if line.Err == nil {
			drafts = append(drafts, line.Draft)
		}
	}
	recorded, err := s.RecordAll(ctx, actor, drafts, dryRun)
	results := make([]Result, len(lines))
	for i, line := range lines {
		switch {
		case line.Err != nil:
			results[i].Err = line.Err
		case err != nil:
			results[i].Err = err
		default:
			results[i], recorded = recorded[0], recorded[1:]
		}
	}
	return results, err
}

// Package batch turns concurrent requests into few round trips without delaying
// a lone one: a worker takes whatever is waiting, and never waits for more.
package batch

import (
	"context"
	"sync"
)

// Drain runs workers that hand the queue's items to handle, up to limit at a
// time, until ctx ends. The slice is reused after handle returns.
func Drain[T any](ctx context.Context, queue <-chan T, workers, limit int, handle func([]T)) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			items := make([]T, 0, limit)
			for {
				select {
				case <-ctx.Done():
					return
				case first := <-queue:
					items = fill(append(items[:0], first), queue)
					handle(items)
					clear(items)
				}
			}
		})
	}
	running.Wait()
}

func fill[T any](items []T, queue <-chan T) []T {
	for len(items) < cap(items) {
		select {
		case item := <-queue:
			items = append(items, item)
		default:
			return items
		}
	}
	return items
}

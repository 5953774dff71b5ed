// Package batch turns concurrent requests into few round trips without delaying a lone one.
package batch

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// overlap is how long a batch may keep the next from starting. Quick ones so take turns
// and grow, where each idle worker would else set off with a single item.
const overlap = 4 * time.Millisecond

// Drain runs workers that hand the queue's items to handle, up to limit at a
// time, until ctx ends. The slice is reused after handle returns.
func Drain[T any](ctx context.Context, queue <-chan T, workers, limit int, handle func([]T)) {
	var running sync.WaitGroup
	turn := make(chan struct{}, 1)
	passTurn := func() { <-turn }
	for range workers {
		running.Go(func() {
			items, slow := make([]T, 0, limit), time.AfterFunc(time.Hour, passTurn)
			for slow.Stop(); ; clear(items) {
				turn <- struct{}{}
				select {
				case <-ctx.Done():
					passTurn()
					return
				case first := <-queue:
					runtime.Gosched() // lets those add theirs that are about to
					items = fill(append(items[:0], first), queue)
				}
				slow.Reset(overlap)
				handle(items)
				if slow.Stop() {
					passTurn()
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

package resolve

import (
	"context"

	"pipit/shared/wire"
)

// maxRefetches leaves nearly all flights to visitors while a large job edits links.
const maxRefetches = maxFlights / 16

// refetchEdits fetches the links in memory that the feed outdates, so that their next visitors need not wait.
// It is only for speed: an entry that it skips is found stale when it is read.
func (r *Resolver) refetchEdits(ctx context.Context) {
	for {
		select {
		case changes := <-r.feed.Applied():
			r.refetch(changes)
		case <-ctx.Done():
			return
		}
	}
}

func (r *Resolver) refetch(changes []wire.Change) {
	for _, c := range changes {
		if c.Version == 1 {
			continue
		}
		if e := r.held(c.Key); e != nil && e.Version < c.Version {
			if r.inFlight() >= maxRefetches {
				return
			}
			r.board(c.Key, false)
		}
	}
}

func (r *Resolver) inFlight() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.flights)
}

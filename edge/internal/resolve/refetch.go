package resolve

import (
	"context"

	"pipit/shared/wire"
)

// maxRefetches leaves nearly all look-ups to visitors while a large job edits links.
const maxRefetches = maxLookups / 16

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
			r.joinLookup(c.Key, false, nil)
		}
	}
}

func (r *Resolver) inFlight() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.lookups)
}

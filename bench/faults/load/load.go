// Package load plays the users of a rig, and writes down all that they see.
package load

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"pipit/bench/faults/history"
	"pipit/bench/faults/rig"
	"pipit/shared/pace"
)

const (
	hotLinks    = 12
	editedLinks = 3
	clickLimit  = 3
)

// Load is a fixed cast of users. Each makes its own seeded choices.
type Load struct {
	Rig     *rig.Rig
	History *history.History
	Hot     []*history.Link
	// HoldWrites keeps users away from the API, as an operator may.
	HoldWrites atomic.Bool

	seed    uint64
	serial  atomic.Int64
	edited  [editedLinks]atomic.Pointer[history.Link]
	users   []*user
	running sync.WaitGroup
	leaving chan struct{}
}

type user struct {
	*Load
	random *rand.Rand
	turns  atomic.Int64
}

// cast returns a user whose choices follow from the seed and its number.
func (l *Load) cast(number int) *user {
	return &user{Load: l, random: rand.New(rand.NewPCG(l.seed, uint64(number)))}
}

// Start makes the hot links, has every edge cache them, and sets the users going. Call Stop even after an error.
func Start(ctx context.Context, r *rig.Rig, seed uint64) (*Load, error) {
	l := &Load{Rig: r, History: history.New(), seed: seed, leaving: make(chan struct{})}
	founder := l.cast(-1)
	for i := range hotLinks + editedLinks {
		link := founder.create(ctx, 0)
		switch {
		case link == nil:
			return l, errors.New("could not create the first links")
		case i < editedLinks:
			l.edited[i].Store(link)
		default:
			link.Hot, l.Hot = true, append(l.Hot, link)
		}
	}
	for edge := range r.Edges {
		if err := l.Warm(ctx, edge); err != nil {
			return l, err
		}
		l.play(ctx, 8*time.Millisecond, func(u *user) { u.Visit(ctx, edge, u.Hot[u.random.IntN(hotLinks)]) })
		l.play(ctx, 10*time.Millisecond, func(u *user) { u.Visit(ctx, edge, u.edited[u.random.IntN(editedLinks)].Load()) })
		l.play(ctx, 60*time.Millisecond, func(u *user) { u.Probe(ctx, edge) })
		l.play(ctx, 40*time.Millisecond, func(u *user) { u.createAndVisit(ctx, 0, edge) })
	}
	for slot := range editedLinks {
		l.play(ctx, 80*time.Millisecond, func(u *user) { u.editSlot(ctx, slot) })
	}
	// More visitors than the link allows, all at once.
	l.play(ctx, 100*time.Millisecond, func(u *user) { u.createAndVisit(ctx, clickLimit, 0, 1, 0, 1, 0, 1) })
	return l, nil
}

func (l *Load) play(ctx context.Context, meanPause time.Duration, turn func(*user)) {
	u := l.cast(len(l.users))
	l.users = append(l.users, u)
	l.running.Go(func() {
		for u.pause(ctx, meanPause) {
			turn(u)
			u.turns.Add(1)
		}
	})
}

// pause reports whether the user is to go on.
func (u *user) pause(ctx context.Context, mean time.Duration) bool {
	select {
	case <-u.leaving:
		return false
	default:
		return pace.Wait(ctx, time.Duration(u.random.Int64N(int64(2*mean))))
	}
}

// Turns waits until every user has had n more.
func (l *Load) Turns(ctx context.Context, n int64) error {
	wanted := make([]int64, len(l.users))
	for i, u := range l.users {
		wanted[i] = u.turns.Load() + n
	}
	return rig.Await(ctx, "every user has had its turns", func() error {
		for i, u := range l.users {
			if u.turns.Load() < wanted[i] {
				return fmt.Errorf("user %d is stuck", i)
			}
		}
		return nil
	})
}

// Stop lets each user finish its request.
func (l *Load) Stop() {
	select {
	case <-l.leaving:
	default:
		close(l.leaving)
	}
	l.running.Wait()
}

// createAndVisit asks the given edges for a link the moment that its creation has returned.
func (u *user) createAndVisit(ctx context.Context, limit int, edges ...int) {
	if link := u.create(ctx, limit); link != nil {
		var visitors sync.WaitGroup
		for _, edge := range edges {
			visitors.Go(func() { u.Visit(ctx, edge, link) })
		}
		visitors.Wait()
	}
}

// editSlot changes one of the edited links, and now and then deletes it. A link
// is given up after a write that was not acknowledged at once, since that could land after the next.
func (u *user) editSlot(ctx context.Context, slot int) {
	link, url := u.edited[slot].Load(), u.newURL()
	if u.random.IntN(25) == 0 {
		url = ""
	}
	if u.edit(ctx, link, url) && url != "" {
		return
	}
	if next := u.create(ctx, 0); next != nil {
		u.edited[slot].Store(next)
	}
}

package links

import (
	"context"
	"errors"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// queuedEdit is a change of one link, which shares a transaction with those that arrive beside it.
type queuedEdit struct {
	change    Change
	abandoned <-chan struct{}

	done chan struct{}
	view View
	err  error
}

// errAlone hands an edit back to its caller, with nothing written.
var errAlone = errors.New("links: the edit needs a transaction of its own")

// applyShared is Apply for one link, and describes it.
func (s *Service) applyShared(ctx context.Context, change Change) (View, error) {
	e := &queuedEdit{change: change, abandoned: ctx.Done(), done: make(chan struct{})}
	select {
	case s.edits <- e:
	default:
		return View{}, problem.Unavailable(nil, "too many edits are waiting to be stored; try again")
	}
	select {
	case <-e.done:
	case <-ctx.Done():
		return View{}, ctx.Err()
	}
	if !errors.Is(e.err, errAlone) {
		return e.view, e.err
	}
	links, err := s.Apply(ctx, change)
	if err != nil {
		return View{}, err
	}
	return s.view(ctx, links[0])
}

func (s *Service) editGroup(ctx context.Context, queued []*queuedEdit) {
	ctx, cancel := context.WithTimeout(ctx, WriteTimeout)
	defer cancel()
	var changes []*Change
	group := map[linkkey.Key]*queuedEdit{}
	for _, e := range queued {
		if key := e.change.Keys[0]; group[key] == nil && !closed(e.abandoned) {
			group[key], changes = e, append(changes, &e.change)
			continue
		}
		e.err = errAlone
		close(e.done)
	}
	if len(changes) == 0 {
		return
	}
	var views []View
	links, publish, err := s.applyTogether(ctx, changes)
	if err == nil {
		publish()
		views, err = s.Views(ctx, links)
	} else if len(changes) > 1 && mayBeOneLinksFault(err) {
		err = errAlone
	}
	for i, view := range views {
		group[links[i].Key].view = view
	}
	for _, e := range group {
		e.err = err
		close(e.done)
	}
}

// mayBeOneLinksFault reports an error after which the transaction is surely rolled back, and the database still there.
func mayBeOneLinksFault(err error) bool {
	return postgres.Code(err) == postgres.LockNotAvailable ||
		!postgres.IsOutage(err) && !problem.Is(err, problem.KindUnavailable)
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

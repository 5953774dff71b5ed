package serving

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/password"
	"pipit/shared/linkkey"
	"pipit/shared/origin"
	"pipit/shared/ratelimit"
	"pipit/shared/wire"
)

// Wrong passwords that a link takes from one address, and from all together.
var (
	addressGuesses = ratelimit.Rate{Limit: 10, Window: 10 * time.Minute}
	linkGuesses    = ratelimit.Rate{Limit: 300, Window: 10 * time.Minute}
)

// Admit checks a visitor's password and spends a click, as far as the link has either.
func (s *Service) Admit(ctx context.Context, a *wire.Admission) (wire.Verdict, error) {
	found, err := links.Load(ctx, s.db, []linkkey.Key{a.Key()})
	l := found[a.Key()]
	switch {
	case err != nil:
		return wire.Verdict{}, err
	case l == nil || l.Version != a.Version:
		return wire.Verdict{Result: wire.Changed}, nil
	}
	verdict, err := s.checkPassword(ctx, l, a)
	if verdict.Result == wire.Admitted && l.MaxClicks > 0 {
		verdict, err = s.awaitSpend(ctx, l, a.Attempt)
	}
	// The database has answered, so the wait was this link's. An error would have the edge give up on all links.
	if err != nil && ctx.Err() != nil {
		return wire.Verdict{Result: wire.Busy}, nil //nolint:nilerr // as above
	}
	return verdict, err
}

func (s *Service) checkPassword(ctx context.Context, l *links.Link, a *wire.Admission) (wire.Verdict, error) {
	if l.PasswordHash == "" {
		return wire.Verdict{Result: wire.Admitted}, nil
	}
	name := "password:" + l.String()
	right, err := s.guesses.Check(ctx, password.Guess{
		Queue: name, Hash: l.PasswordHash, Password: a.Password,
		Limits: []password.Limit{
			{Window: name + ":" + origin.Network(a.Addr).String(), Rate: addressGuesses},
			{Window: name, Rate: linkGuesses},
		},
	})
	if limit, ok := errors.AsType[*password.LimitError](err); ok {
		return wire.Verdict{Result: wire.Throttled, RetryAfter: limit.Seconds}, nil
	}
	if !right {
		return wire.Verdict{Result: wire.WrongPassword}, err
	}
	return wire.Verdict{Result: wire.Admitted}, nil
}

// Recall returns a used-up link as it is for a visitor whose attempt holds one of its clicks.
func (s *Service) Recall(ctx context.Context, a *wire.Admission) (wire.Link, error) {
	held, err := heldClicks(ctx, s.db, a.Key(), []string{a.Attempt})
	if err != nil || len(held) == 0 {
		return wire.Link{}, cmp.Or(err, links.ErrNoLink)
	}
	found, err := links.Load(ctx, s.db, []linkkey.Key{a.Key()})
	l := found[a.Key()]
	if err != nil || l == nil {
		return wire.Link{}, cmp.Or(err, links.ErrNoLink)
	}
	holds, err := links.Holds(ctx, s.db)
	if err != nil {
		return wire.Link{}, err
	}
	for _, h := range holds {
		h.Apply(l)
	}
	l.Spent = 0 // whatever else has ended it still does
	return l.ForEdge(wire.Stamp{}), nil
}

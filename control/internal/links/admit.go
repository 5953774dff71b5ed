package links

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/password"
	"pipit/shared/linkkey"
	"pipit/shared/origin"
	"pipit/shared/ratelimit"
	"pipit/shared/wire"
)

// Wrong passwords that a link takes from one address, and from all together.
var (
	addressAttempts = ratelimit.Rate{Limit: 10, Window: 10 * time.Minute}
	linkAttempts    = ratelimit.Rate{Limit: 300, Window: 10 * time.Minute}
)

// Admit checks a visitor's password and spends a click, as far as the link has either.
func (s *Service) Admit(ctx context.Context, a *wire.Admission) (wire.Verdict, error) {
	found, err := s.Load(ctx, []linkkey.Key{a.Key()})
	l := found[a.Key()]
	switch {
	case err != nil:
		return wire.Verdict{}, err
	case l == nil || l.Version != a.Version:
		return wire.Verdict{Result: wire.Changed}, nil
	}
	if l.PasswordHash != "" {
		if verdict, err := s.checkPassword(ctx, l, a); err != nil || verdict.Result != wire.Admitted {
			return verdict, err
		}
	}
	if l.MaxClicks == 0 {
		return wire.Verdict{Result: wire.Admitted}, nil
	}
	request := &spend{ctx: ctx, Change: wire.Change{Key: l.Key, Version: l.Version}, done: make(chan struct{})}
	select {
	case s.spends <- request:
	case <-ctx.Done():
		return wire.Verdict{}, ctx.Err()
	}
	select {
	case <-request.done:
		return wire.Verdict{Result: request.result}, request.err
	case <-ctx.Done():
		return wire.Verdict{}, ctx.Err()
	}
}

// checkPassword counts an attempt before it hashes, so that parallel guesses cannot pass the limit.
func (s *Service) checkPassword(ctx context.Context, l *Link, a *wire.Admission) (wire.Verdict, error) {
	byLink := "password:" + l.String()
	byAddress := byLink + ":" + origin.Network(a.Addr).String()
	taken := s.Limiter.Take(ctx, byAddress, addressAttempts)
	if taken.Allowed {
		taken = s.Limiter.Take(ctx, byLink, linkAttempts)
	}
	if !taken.Allowed {
		return wire.Verdict{Result: wire.Throttled, RetryAfter: taken.ResetSeconds()}, nil
	}
	if ok, err := password.Matches(ctx, l.PasswordHash, a.Password); !ok {
		return wire.Verdict{Result: wire.WrongPassword}, err
	}
	s.Limiter.Refund(ctx, byAddress, addressAttempts)
	s.Limiter.Refund(ctx, byLink, linkAttempts)
	return wire.Verdict{Result: wire.Admitted}, nil
}

// spend is one visitor waiting for a click of a limited link.
type spend struct {
	ctx context.Context
	wire.Change
	result string
	err    error
	done   chan struct{}
}

// spendGroup lets the visitors of one link share a commit.
func (s *Service) spendGroup(ctx context.Context, group []*spend) {
	byLink := map[wire.Change][]*spend{}
	for _, request := range group {
		if request.ctx.Err() == nil { // nothing is spent on one who has left
			byLink[request.Change] = append(byLink[request.Change], request)
		}
	}
	for link, requests := range byLink {
		granted, refusal, err := s.spend(ctx, link, int64(len(requests)))
		for i, request := range requests {
			if request.result, request.err = refusal, err; int64(i) < granted && err == nil {
				request.result = wire.Admitted
			}
			close(request.done)
		}
	}
}

// spend takes up to wanted clicks. Taking the last one is a change, so that edges answer 410 by themselves.
func (s *Service) spend(ctx context.Context, link wire.Change, wanted int64) (granted int64, refusal string, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var (
		head  wire.Cursor
		ended []*Link
	)
	err = s.DB.Tx(ctx, func(tx pgx.Tx) error {
		granted, refusal, ended = 0, wire.Changed, nil
		locked, err := query(ctx, tx, ` FROM links l WHERE code = $1 AND domain_id = $2 FOR NO KEY UPDATE`, link.Key.Code, link.Key.Domain)
		if err != nil || len(locked) == 0 || locked[0].Version != link.Version {
			return err
		}
		l := locked[0]
		if granted, refusal = min(wanted, l.MaxClicks-l.Spent), wire.UsedUp; granted <= 0 {
			return nil
		}
		if l.Spent += granted; l.usedUp() {
			l.Version++
			ended = locked
		}
		var batch pgx.Batch
		batch.Queue(`UPDATE links SET spent = $3, version = $4 WHERE code = $1 AND domain_id = $2`, l.Code, l.Domain, l.Spent, l.Version)
		head, err = finish(ctx, tx, &batch, ended)
		return err
	})
	if err == nil {
		s.publish(ctx, head, ended)
	}
	return granted, refusal, err
}

package serving

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/links"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// spend is one visitor waiting for a click of a limited link.
type spend struct {
	ctx context.Context
	wire.Change
	attempt string // empty from an edge that has no tokens
	verdict wire.Verdict
	err     error
	done    chan struct{}
}

func (s *Service) awaitSpend(ctx context.Context, l *links.Link, attempt string) (wire.Verdict, error) {
	link := wire.Change{Key: l.Key, Version: l.Version}
	request := &spend{ctx: ctx, Change: link, attempt: attempt, done: make(chan struct{})}
	select {
	case s.spends <- request:
	case <-ctx.Done():
		return wire.Verdict{}, ctx.Err()
	}
	select {
	case <-request.done:
		return request.verdict, request.err
	case <-ctx.Done():
		return wire.Verdict{}, ctx.Err()
	}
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
		err := s.spend(ctx, link, requests)
		for _, request := range requests {
			request.err = err
			close(request.done)
		}
	}
}

// spend gives each request its verdict. Taking the last click is a change, so that edges answer 410 by themselves.
func (s *Service) spend(ctx context.Context, link wire.Change, requests []*spend) error {
	ctx, cancel := context.WithTimeout(postgres.As(ctx, postgres.Spends), links.WriteTimeout)
	defer cancel()
	var (
		head  wire.Cursor
		ended []*links.Link
	)
	err := s.db.Tx(ctx, func(tx pgx.Tx) error {
		ended = nil
		locked, err := links.Lock(ctx, tx, []linkkey.Key{link.Key})
		if err != nil {
			return err
		}
		if len(locked) == 0 || locked[0].Version != link.Version {
			for _, request := range requests {
				request.verdict = wire.Verdict{Result: wire.Changed}
			}
			return nil
		}
		l, before := locked[0], locked[0].Spent
		attempts := make([]string, len(requests))
		for i, request := range requests {
			attempts[i] = request.attempt
		}
		held, err := heldClicks(ctx, tx, l.Key, attempts)
		if err != nil {
			return err
		}
		tokens, clicks := grant(l, requests, held)
		if l.Spent == before {
			return nil
		}
		if l.UsedUp() {
			l.Version++
			ended = locked
		}
		var batch pgx.Batch
		batch.Queue(`UPDATE links SET spent = $3, version = $4 WHERE code = $1 AND domain_id = $2`,
			l.Code, l.Domain, l.Spent, l.Version)
		batch.Queue(`
			INSERT INTO link_attempts (code, domain_id, token, click)
			SELECT $1::text, $2::integer, * FROM unnest($3::text[], $4::bigint[])
			ON CONFLICT (code, domain_id, token) DO UPDATE SET click = excluded.click, spent_at = excluded.spent_at`,
			l.Code, l.Domain, tokens, clicks)
		head, err = links.Commit(ctx, tx, &batch, ended)
		return err
	})
	if err == nil {
		s.links.Publish(ctx, head, ended)
	}
	return err
}

// grant spends a click on each request whose attempt holds none, while there are any.
// It adds those attempts to held, and returns them with their clicks.
func grant(l *links.Link, requests []*spend, held map[string]int64) (tokens []string, clicks []int64) {
	for _, request := range requests {
		click, repeat := held[request.attempt]
		switch {
		case repeat:
			request.verdict = wire.Verdict{Result: wire.Admitted, Click: click}
		case l.UsedUp():
			request.verdict = wire.Verdict{Result: wire.UsedUp}
		default:
			l.Spent++
			request.verdict = wire.Verdict{Result: wire.Admitted, Click: l.Spent}
			if request.attempt != "" {
				held[request.attempt] = l.Spent
				tokens, clicks = append(tokens, request.attempt), append(clicks, l.Spent)
			}
		}
	}
	return tokens, clicks
}

// heldClicks returns the clicks of a link that attempts have spent, and may still repeat.
func heldClicks(ctx context.Context, db postgres.Querier, key linkkey.Key, tokens []string) (map[string]int64, error) {
	var (
		held  = map[string]int64{}
		token string
		click int64
	)
	rows, _ := db.Query(ctx, `
		SELECT token, click FROM link_attempts
		WHERE code = $1 AND domain_id = $2 AND token = ANY($3) AND spent_at > now() - $4::interval`,
		key.Code, key.Domain, tokens, wire.AttemptLifetime)
	_, err := pgx.ForEachRow(rows, []any{&token, &click}, func() error {
		held[token] = click
		return nil
	})
	return held, err
}

// ForgetAttempts drops the tokens that can no longer be repeated.
func (s *Service) ForgetAttempts(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `DELETE FROM link_attempts WHERE spent_at < now() - $1::interval`, wire.AttemptLifetime)
	return err
}

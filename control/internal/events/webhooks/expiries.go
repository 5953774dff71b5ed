package webhooks

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// expiryDelay lets a write that gives a link an imminent end commit before the search passes that time.
const expiryDelay = 2 * time.Second

// queueExpiries queues the events of the links that have reached their end since the last step.
func (s *Service) queueExpiries(ctx context.Context) (more bool, err error) {
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		var from, until linkdb.Expiry
		err := tx.QueryRow(ctx, `
			SELECT expired_at, expired_code, expired_domain, now() - $1::interval FROM webhook_progress
			WHERE one AND expired_at < now() - $1::interval FOR UPDATE`, expiryDelay).
			Scan(&from.At, &from.Code, &from.Domain, &until.At)
		if err != nil {
			return err
		}
		all, err := readSubscribers(ctx, tx)
		if err != nil {
			return err
		}
		ended, err := linkdb.Expiries(ctx, s.db, all.wanting(LinkExpired), from, until.At, stepSize)
		if err != nil {
			return err
		}
		more = len(ended) == stepSize
		if more {
			until = ended[len(ended)-1]
		}
		if err := s.queueEnded(ctx, tx, all, ended); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE webhook_progress SET expired_at = $1, expired_code = $2, expired_domain = $3
			WHERE one`, until.At, until.Code, until.Domain)
		return err
	})
	return more, postgres.IfNone(err, nil)
}

func (s *Service) queueEnded(ctx context.Context, tx pgx.Tx, all subscribers, ended []linkdb.Expiry) error {
	keys := make([]linkkey.Key, len(ended))
	for i, end := range ended {
		keys[i] = linkkey.Key{Domain: end.Domain, Code: end.Code}
	}
	found, err := s.links.Load(ctx, keys)
	if err != nil {
		return err
	}
	events := make([]linkEvent, len(ended))
	for i, end := range ended {
		l := found[keys[i]]
		if l == nil {
			return errRowBehind
		}
		events[i] = linkEvent{kind: LinkExpired, at: end.At, link: l}
		for _, hook := range all[l.Workspace] {
			if hook.wants(LinkExpired) && end.At.After(hook.CreatedAt) {
				events[i].to = append(events[i].to, hook.ID)
			}
		}
	}
	return s.queueLinkEvents(ctx, tx, events)
}

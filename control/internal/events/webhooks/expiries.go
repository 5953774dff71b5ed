package webhooks

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/shared/linkkey"
)

// expiryDelay lets a write that gives a link an imminent end commit before the search passes that time.
const expiryDelay = 2 * time.Second

// ending is a place among the links, in the order of their ends.
type ending struct {
	At     time.Time
	Code   string
	Domain uint32
}

// queueExpiries queues the events of the links that have reached their end since the last step.
func (s *Service) queueExpiries(ctx context.Context) (more bool, err error) {
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		var from, until ending
		if err := tx.QueryRow(ctx, `
			SELECT expired_at, expired_code, expired_domain, now() - $1::interval FROM webhook_progress
			WHERE one AND expired_at < now() - $1::interval FOR UPDATE`, expiryDelay).Scan(&from.At, &from.Code, &from.Domain, &until.At); err != nil {
			return err
		}
		all, err := readSubscribers(ctx, tx)
		if err != nil {
			return err
		}
		ended, err := s.ended(ctx, all.wanting(LinkExpired), from, until.At)
		if err != nil {
			return err
		}
		if more = len(ended) == stepSize; more {
			until = ended[len(ended)-1]
		}
		if err := s.queueEnded(ctx, tx, all, ended); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE webhook_progress SET expired_at = $1, expired_code = $2, expired_domain = $3 WHERE one`, until.At, until.Code, until.Domain)
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return more, err
}

func (s *Service) ended(ctx context.Context, workspaces []int32, after ending, before time.Time) ([]ending, error) {
	if len(workspaces) == 0 {
		return nil, nil
	}
	// Adding zero keeps the planner to the index of ends, and off those of whole workspaces.
	rows, _ := s.db.Query(ctx, `
		SELECT expires_at, code, domain_id FROM links
		WHERE expires_at >= $1 AND expires_at < $4 AND (expires_at, code, domain_id) > ($1, $2, $3) AND workspace_id + 0 = ANY($5::integer[])
		ORDER BY expires_at, code, domain_id LIMIT $6`, after.At, after.Code, after.Domain, before, workspaces, stepSize)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ending])
}

func (s *Service) queueEnded(ctx context.Context, tx pgx.Tx, all subscribers, ended []ending) error {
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

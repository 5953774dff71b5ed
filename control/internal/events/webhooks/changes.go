package webhooks

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/feed"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

const (
	// stepSize is about how many links' events one transaction queues.
	stepSize = 2000
	// rowTimeout is how long the feed may be ahead of a link's row, as it can be across the nodes of Citus.
	rowTimeout = time.Minute
)

// changeQueuer turns the change feed into deliveries. It is not safe for concurrent use.
type changeQueuer struct {
	*Service
	waitingSince time.Time // for a row to catch up with the feed
}

// errRowBehind leaves the position where it is, for the next poll.
var errRowBehind = errors.New("a link's row is behind the feed")

func (q *changeQueuer) step(ctx context.Context) (more bool, err error) {
	err = q.db.Tx(ctx, func(tx pgx.Tx) error {
		var position int64
		if err := tx.QueryRow(ctx, `
			SELECT position FROM webhook_progress WHERE one AND position < (SELECT position FROM feed_head WHERE one)
			FOR UPDATE SKIP LOCKED`).Scan(&position); err != nil {
			return err
		}
		entries, err := feed.Entries(ctx, tx, position, stepSize)
		if err != nil || len(entries) == 0 {
			return err
		}
		if err := q.queueChanges(ctx, tx, entries); err != nil {
			return err
		}
		if cut := entries[0].Position - position - 1; cut > 0 {
			q.missed.Add(float64(cut))
			slog.Error("the feed was cut before its link events were queued for webhooks", "writes", cut)
		}
		_, err = tx.Exec(ctx, `UPDATE webhook_progress SET position = $1 WHERE one`, entries[len(entries)-1].Position)
		more = true
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) || errors.Is(err, errRowBehind) {
		return false, nil
	}
	return more, err
}

func (q *changeQueuer) queueChanges(ctx context.Context, tx pgx.Tx, entries []feed.Entry) error {
	all, err := readSubscribers(ctx, tx)
	if err != nil || len(all.wanting(LinkCreated, LinkChanged, LinkDeleted, LinkUsedUp, LinkBlocked)) == 0 {
		return err
	}
	var keys []linkkey.Key
	for _, entry := range entries {
		for _, change := range entry.Links {
			keys = append(keys, change.Key)
		}
	}
	found, err := q.links.Load(ctx, keys)
	if err != nil {
		return err
	}
	past, err := readHistory(ctx, q.db, entries)
	if err != nil {
		return err
	}
	var events []linkEvent
	for _, entry := range entries {
		for _, change := range entry.Links {
			l := found[change.Key]
			if l == nil || l.Version < change.Version {
				if q.mayWait() {
					return errRowBehind
				}
				q.missed.Inc()
				continue
			}
			e := linkEvent{kind: past.kindOf(change, l), at: entry.At, link: l}
			for _, s := range all[l.Workspace] {
				if s.wants(e.kind) && entry.Position > s.Since {
					e.to = append(e.to, s.ID)
				}
			}
			events = append(events, e)
		}
	}
	q.waitingSince = time.Time{}
	return q.queueLinkEvents(ctx, tx, events)
}

func (q *changeQueuer) mayWait() bool {
	if q.waitingSince.IsZero() {
		q.waitingSince = time.Now()
	}
	return time.Since(q.waitingSince) < rowTimeout
}

// HoldsFeed reports whether cutting the feed to its retention could take events that are
// not queued yet. A backlog holds the feed for no longer than deliveries are kept.
func (s *Service) HoldsFeed(ctx context.Context, retention time.Duration) (bool, error) {
	return postgres.Value[bool](ctx, s.db, `
		SELECT EXISTS (SELECT FROM webhooks) AND EXISTS (
			SELECT FROM feed_events WHERE position = (SELECT position + 1 FROM webhook_progress WHERE one)
			AND at < now() - $1::interval AND at > now() - $2::interval)`, retention/2, s.config.Retention)
}

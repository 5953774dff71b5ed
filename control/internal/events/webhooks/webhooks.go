package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/etag"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// The types of event.
const (
	LinkCreated = "link.created"
	LinkChanged = "link.changed"
	LinkDeleted = "link.deleted"
	LinkExpired = "link.expired"
	LinkUsedUp  = "link.used_up"
	LinkBlocked = "link.blocked"
	Clicks      = "clicks.recorded"
	Conversions = "conversions.recorded"

	DestinationBroken    = "destination.broken"
	DestinationRecovered = "destination.recovered"
)

var eventTypes = []string{
	LinkCreated, LinkChanged, LinkDeleted, LinkExpired, LinkUsedUp, LinkBlocked, Clicks, Conversions,
	DestinationBroken, DestinationRecovered,
}

const maxPerWorkspace = 20

// Settings are what an admin can edit.
type Settings struct {
	URL    string   `json:"url" maxLength:"2000" example:"https://example.com/hooks/pipit"`
	Events []string `json:"events" nullable:"false" enum:"link.created,link.changed,link.deleted,link.expired,link.used_up,link.blocked,clicks.recorded,conversions.recorded,destination.broken,destination.recovered"`
	Paused bool     `json:"paused" required:"false" doc:"Events are queued, and not sent."`
}

// Webhook is a receiver of a workspace's events.
type Webhook struct {
	ID int64 `json:"id"`
	Settings
	Pending   int64     `json:"pending" doc:"Deliveries that are still to be made."`
	Failing   int64     `json:"failing" doc:"Those of the pending deliveries whose last try failed."`
	Failed    int64     `json:"failed" doc:"Deliveries that were given up, and can be replayed."`
	Dropped   int64     `json:"dropped" doc:"Pending deliveries that were lost to a full queue, or to their age."`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`

	OverlapEndsAt *time.Time `json:"overlap_ends_at,omitempty" doc:"Until then, the secret before the last rotation signs too."`
	Secret        string     `json:"secret,omitempty" db:"-" doc:"Signs the messages. Shown once, when it is made or rotated."`
}

const webhookColumns = `id, url, events, paused,
	(SELECT count(*) FROM webhook_deliveries WHERE webhook_id = w.id AND state = 'pending'),
	(SELECT count(*) FROM webhook_deliveries
		WHERE webhook_id = w.id AND state = 'pending' AND tried_at IS NOT NULL AND status NOT BETWEEN 200 AND 299),
	(SELECT count(*) FROM webhook_deliveries WHERE webhook_id = w.id AND state = 'failed'),
	dropped, created_by, created_at, CASE WHEN previous_until > now() THEN previous_until END`

var errNoWebhook = problem.NotFound("there is no such webhook")

func (s *Settings) checkEvents() error {
	if len(s.Events) == 0 {
		return problem.Invalid("events", "needs at least one of %s", strings.Join(eventTypes, ", "))
	}
	for _, event := range s.Events {
		if !slices.Contains(eventTypes, event) {
			return problem.Invalid("events", "has %.40q, which is none of %s", event, strings.Join(eventTypes, ", "))
		}
	}
	unwanted := func(event string) bool { return !slices.Contains(s.Events, event) }
	s.Events = slices.DeleteFunc(slices.Clone(eventTypes), unwanted)
	return nil
}

// record names only the receiver's host, since the rest of its URL may be a token.
func (w *Webhook) record(ctx context.Context, tx pgx.Tx, actor access.Actor, action string) error {
	detail := strings.Join(w.Events, ", ")
	if u, err := url.Parse(w.URL); err == nil {
		detail = u.Host + ": " + detail
	}
	if w.Paused {
		detail += " (paused)"
	}
	return actor.Record(ctx, tx, action, auditName(w.ID), detail)
}

func auditName(id int64) string { return fmt.Sprint("webhook:", id) }

// Create makes a webhook, which gets the events from now on.
func (s *Service) Create(ctx context.Context, actor access.Actor, settings Settings) (hook Webhook, err error) {
	if err := cmp.Or(actor.Need(access.Admin), checkURL(s.guard, settings.URL), settings.checkEvents()); err != nil {
		return hook, err
	}
	shown, secret, err := s.newSecret(ctx, actor.Workspace)
	if err != nil {
		return hook, err
	}
	defer s.known.Store(nil)
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		since, err := lockProgress(ctx, tx)
		if err != nil {
			return err
		}
		var others int
		err = tx.QueryRow(ctx, `SELECT count(*) FROM webhooks WHERE workspace_id = $1`, actor.Workspace).Scan(&others)
		if err != nil {
			return err
		}
		if others >= maxPerWorkspace {
			return problem.Conflict("", "a workspace can have %d webhooks; remove one first", maxPerWorkspace)
		}
		hook, err = postgres.Row[Webhook](ctx, tx, errNoWebhook, `
			INSERT INTO webhooks AS w (workspace_id, url, events, paused, secret, since, created_by)
				VALUES ($1, $2, $3, $4, $5, $6, $7)
			RETURNING `+webhookColumns,
			actor.Workspace, settings.URL, settings.Events, settings.Paused, secret, since, actor.Name)
		if err != nil {
			return err
		}
		return hook.record(ctx, tx, actor, "webhook.created")
	})
	hook.Secret = shown
	return hook, err
}

// lockProgress returns the feed's position, and keeps events after it from being queued until
// the transaction ends. Progress stands still while there is no webhook, so the first moves it up.
func lockProgress(ctx context.Context, tx pgx.Tx) (position int64, err error) {
	if _, err := tx.Exec(ctx, `SELECT FROM webhook_progress WHERE one FOR UPDATE`); err != nil {
		return 0, err
	}
	head, err := feed.Head(ctx, tx)
	if err != nil {
		return 0, err
	}
	_, err = tx.Exec(ctx, `
		UPDATE webhook_progress SET position = $1, expired_at = now(), expired_code = '', expired_domain = 0
		WHERE one AND NOT EXISTS (SELECT FROM webhooks)`, head.Position)
	return head.Position, err
}

// List returns the workspace's webhooks.
func (s *Service) List(ctx context.Context, actor access.Actor) ([]Webhook, error) {
	if err := actor.Need(access.Admin); err != nil {
		return nil, err
	}
	return postgres.Rows[Webhook](ctx, s.db,
		`SELECT `+webhookColumns+` FROM webhooks w WHERE workspace_id = $1 ORDER BY id`, actor.Workspace)
}

const selectWebhook = `SELECT ` + webhookColumns + ` FROM webhooks w WHERE id = $1 AND workspace_id = $2`

// Get describes a webhook.
func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (Webhook, error) {
	if err := actor.Need(access.Admin); err != nil {
		return Webhook{}, err
	}
	return postgres.Row[Webhook](ctx, s.db, errNoWebhook, selectWebhook, id, actor.Workspace)
}

// Update edits a webhook. Pending deliveries go to its new URL.
func (s *Service) Update(
	ctx context.Context, actor access.Actor, id int64, edit func(*Settings) error,
) (hook Webhook, err error) {
	if err := actor.Need(access.Admin); err != nil {
		return hook, err
	}
	defer s.known.Store(nil)
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		hook, err = postgres.Row[Webhook](ctx, tx, errNoWebhook, selectWebhook+` FOR UPDATE`, id, actor.Workspace)
		if err != nil {
			return err
		}
		before := hook.URL
		if err := cmp.Or(etag.Check(ctx, hook.ETag()), edit(&hook.Settings), hook.checkEvents()); err != nil {
			return err
		}
		// A webhook whose range is no longer allowed can still be paused.
		if err := checkURL(s.guard, hook.URL); err != nil && hook.URL != before {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE webhooks SET url = $2, events = $3, paused = $4 WHERE id = $1`,
			id, hook.URL, hook.Events, hook.Paused)
		if err != nil {
			return err
		}
		return hook.record(ctx, tx, actor, "webhook.changed")
	})
	return hook, err
}

// Delete removes a webhook. Trim removes its deliveries.
func (s *Service) Delete(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	defer s.known.Store(nil)
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		hook, err := postgres.Row[Webhook](ctx, tx, errNoWebhook, `
			DELETE FROM webhooks w WHERE id = $1 AND workspace_id = $2 RETURNING `+webhookColumns, id, actor.Workspace)
		if err != nil {
			return err
		}
		if err := etag.Check(ctx, hook.ETag()); err != nil {
			return err
		}
		return hook.record(ctx, tx, actor, "webhook.deleted")
	})
}

// ETag changes with the settings.
func (s Settings) ETag() string { return etag.Of(s) }

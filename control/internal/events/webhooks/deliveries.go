package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// The states of a delivery.
const (
	pending   = "pending"
	delivered = "delivered"
	failed    = "failed"
)

// Delivery is one message to one webhook, with the outcome of its last try.
type Delivery struct {
	ID        int64      `json:"id"`
	MessageID string     `json:"message_id" doc:"The webhook-id header, the same on every try and replay."`
	Event     string     `json:"event"`
	Subject   string     `json:"subject" doc:"The link, or the number of clicks."`
	State     string     `json:"state" enum:"pending,delivered,failed"`
	Attempts  int        `json:"attempts" doc:"Tries since it was queued or replayed."`
	Status    int        `json:"status" doc:"The receiver's HTTP status, or 0 if it gave none."`
	Error     string     `json:"error" doc:"Why there was no answer."`
	Response  string     `json:"response" doc:"The first 1,024 bytes of the answer."`
	CreatedAt time.Time  `json:"created_at"`
	TriedAt   *time.Time `json:"tried_at"`
	NextTryAt *time.Time `json:"next_try_at"`
	Payload   string     `json:"payload,omitempty" doc:"The body that is signed and sent. Lists leave it out."`
}

const (
	messageID = `'msg_' || replace(message_id::text, '-', '')`
	// deliveryColumns is to be followed by the payload, or by what stands for it.
	deliveryColumns = `id, ` + messageID + `, event, subject, state, attempts, status, error, response,
		created_at, tried_at, CASE state WHEN 'pending' THEN due_at END, `
)

// authorise refuses all but an admin of the webhook's workspace.
func (s *Service) authorise(ctx context.Context, actor access.Actor, webhook int64) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	err := s.db.QueryRow(ctx, `SELECT FROM webhooks WHERE id = $1 AND workspace_id = $2`,
		webhook, actor.Workspace).Scan()
	return postgres.IfNone(err, errNoWebhook)
}

// Deliveries lists a webhook's deliveries in a state, or else all, newest first.
func (s *Service) Deliveries(
	ctx context.Context, actor access.Actor, webhook int64, state string, request page.Request,
) (list page.Of[Delivery], err error) {
	before, err := page.Decode(request.Cursor, int64(math.MaxInt64))
	err = cmp.Or(s.authorise(ctx, actor, webhook), err)
	if err != nil {
		return list, err
	}
	if !slices.Contains([]string{"", pending, delivered, failed}, state) {
		return list, problem.Invalid("state", "must be pending, delivered or failed")
	}
	items, err := postgres.Rows[Delivery](ctx, s.db, `
		SELECT `+deliveryColumns+`'' FROM webhook_deliveries
		WHERE webhook_id = $1 AND id < $2 AND ($3 = '' OR state = $3) ORDER BY id DESC LIMIT $4`,
		pgx.QueryExecModeCacheDescribe, webhook, before, state, request.Limit+1)
	return page.Cut(items, request.Limit, func(d Delivery) int64 { return d.ID }), err
}

var errNoDelivery = problem.NotFound("there is no such delivery")

// Delivery describes a delivery, with its payload.
func (s *Service) Delivery(ctx context.Context, actor access.Actor, webhook, id int64) (Delivery, error) {
	if err := s.authorise(ctx, actor, webhook); err != nil {
		return Delivery{}, err
	}
	return postgres.Row[Delivery](ctx, s.db, errNoDelivery, `SELECT `+deliveryColumns+`convert_from(payload, 'UTF8')
		FROM webhook_deliveries WHERE webhook_id = $1 AND id = $2`, webhook, id)
}

const requeue = `UPDATE webhook_deliveries SET state = 'pending', attempts = 0, due_at = now()
	WHERE webhook_id = $1 AND `

// Replay makes a delivery due now, whatever its state, with all its tries ahead of it.
func (s *Service) Replay(ctx context.Context, actor access.Actor, webhook, id int64) (delivery Delivery, err error) {
	if err := s.authorise(ctx, actor, webhook); err != nil {
		return delivery, err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		delivery, err = postgres.Row[Delivery](ctx, tx, errNoDelivery,
			requeue+`id = $2 RETURNING `+deliveryColumns+`''`, webhook, id)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "webhook.replayed", auditName(webhook), delivery.MessageID)
	})
	return delivery, err
}

// Replayed counts the deliveries that were queued again.
type Replayed struct {
	Count int64 `json:"count"`
}

// ReplayFailed replays every delivery that has failed, or is waiting for another try.
func (s *Service) ReplayFailed(ctx context.Context, actor access.Actor, webhook int64) (replayed Replayed, err error) {
	if err := s.authorise(ctx, actor, webhook); err != nil {
		return replayed, err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		changed, err := tx.Exec(ctx, requeue+`state <> 'delivered' AND attempts > 0`, webhook)
		if err != nil {
			return err
		}
		replayed.Count = changed.RowsAffected()
		detail := fmt.Sprint("all that had failed: ", replayed.Count)
		return actor.Record(ctx, tx, "webhook.replayed", auditName(webhook), detail)
	})
	return replayed, err
}

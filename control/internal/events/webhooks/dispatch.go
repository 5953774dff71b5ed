package webhooks

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"pipit/control/internal/access"
	"pipit/control/internal/postgres"
	"pipit/shared/pace"
)

const (
	// roundSize is how many requests one receiver gets at a time.
	roundSize = 16
	// lease is how long a webhook stays with an instance that has died. A lapsed one only repeats deliveries.
	lease = 5 * time.Second
	// failurePause spares a receiver that took nothing of a round.
	failurePause = time.Second
)

// dispatcher gives each webhook that has something due a goroutine of its own. They
// share no limit, and hold no connection to Postgres while they wait for a receiver.
type dispatcher struct {
	*Service
	holder  int64
	senders sync.WaitGroup

	mu      sync.Mutex
	serving map[int64]bool
}

func newDispatcher(s *Service) *dispatcher {
	return &dispatcher{Service: s, holder: rand.Int64(), serving: map[int64]bool{}}
}

// claim renews the leases that it holds, and takes those of webhooks that nobody serves.
func (d *dispatcher) claim(ctx context.Context) error {
	d.mu.Lock()
	serving := slices.AppendSeq([]int64{}, maps.Keys(d.serving))
	d.mu.Unlock()
	held, err := postgres.Column[int64](ctx, d.db, `
		UPDATE webhooks SET holder = $1, busy_until = now() + $3::interval WHERE id = ANY(ARRAY(
			SELECT id FROM webhooks w WHERE CASE WHEN id = ANY($2::bigint[])
				THEN holder = $1 AND busy_until < now() + $3::interval / 2
				ELSE NOT paused AND busy_until <= now()
					AND (SELECT min(due_at) FROM webhook_deliveries
						WHERE webhook_id = w.id AND state = 'pending') <= now() END
			FOR UPDATE SKIP LOCKED))
		RETURNING id`, d.holder, serving, lease)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range held {
		if !slices.Contains(serving, id) {
			d.serving[id] = true
			d.senders.Go(func() { d.serve(ctx, id) })
		}
	}
	return err
}

// serve sends rounds for as long as the receiver takes something of each.
func (d *dispatcher) serve(ctx context.Context, webhook int64) {
	sent, taken, err := d.round(ctx, webhook)
	for taken > 0 && err == nil {
		sent, taken, err = d.round(ctx, webhook)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("sending a webhook's deliveries failed; retrying", "webhook", webhook, "error", err)
	}
	if sent > 0 || err != nil {
		pace.Wait(ctx, failurePause)
	}
	// Also on shutdown, so that another instance takes over at once.
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = d.db.Exec(leaving, `UPDATE webhooks SET holder = NULL, busy_until = now() WHERE id = $1 AND holder = $2`,
		webhook, d.holder) // or it lapses
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.serving, webhook)
}

func (d *dispatcher) round(ctx context.Context, webhook int64) (sent, taken int, err error) {
	to, err := d.receiverOf(ctx, webhook)
	if err != nil {
		return 0, 0, postgres.IfNone(err, nil)
	}
	due, err := postgres.Rows[dueDelivery](ctx, d.db, `
		SELECT id, `+messageID+`, attempts, due_at, payload FROM webhook_deliveries
		WHERE webhook_id = $1 AND state = 'pending' AND due_at <= now() ORDER BY due_at, id LIMIT $2`,
		webhook, roundSize)
	if err != nil || len(due) == 0 {
		return 0, 0, err
	}
	outcomes := make([]outcome, len(due))
	var sending sync.WaitGroup
	for i := range due {
		sending.Go(func() { outcomes[i] = d.send(ctx, &to, &due[i]) })
	}
	sending.Wait()

	for i, o := range outcomes {
		state, _ := o.next(due[i].Attempts + 1)
		d.tries.WithLabelValues(state).Inc()
		if state == delivered {
			taken++
		}
	}
	return len(due), taken, d.db.Tx(ctx, func(tx pgx.Tx) error {
		return tx.SendBatch(ctx, recordOf(to.workspace, webhook, due, outcomes)).Close()
	})
}

// recordOf returns the statements that store the outcomes of some deliveries.
func recordOf(workspace int32, webhook int64, due []dueDelivery, outcomes []outcome) *pgx.Batch {
	var batch pgx.Batch
	gone := false
	for i, o := range outcomes {
		state, wait := o.next(due[i].Attempts + 1)
		gone = gone || o.status == http.StatusGone
		// A replay in the meantime has changed due_at, and stands.
		batch.Queue(`
			UPDATE webhook_deliveries SET state = $4, attempts = attempts + 1, tried_at = now(),
				due_at = now() + $5::interval, status = $6, error = $7, response = $8
			WHERE webhook_id = $1 AND id = $2 AND due_at = $3`,
			webhook, due[i].ID, due[i].DueAt, state, wait, o.status, o.fault, o.response)
	}
	if gone {
		batch.Queue(`UPDATE webhooks SET paused = true WHERE id = $1`, webhook)
		access.System(workspace).QueueRecord(&batch, "webhook.paused", "the receiver answered 410 Gone", 1,
			func(int) string { return auditName(webhook) })
	}
	return &batch
}

// receiverOf gives pgx.ErrNoRows for a webhook that is paused, or that another instance has taken.
func (d *dispatcher) receiverOf(ctx context.Context, webhook int64) (to receiver, err error) {
	var secrets [][]byte
	err = d.db.QueryRow(ctx, `
		SELECT workspace_id, url,
			CASE WHEN previous_until > now() THEN ARRAY[secret, previous_secret] ELSE ARRAY[secret] END
		FROM webhooks WHERE id = $1 AND holder = $2 AND NOT paused`,
		webhook, d.holder).Scan(&to.workspace, &to.url, &secrets)
	for i, stored := range secrets {
		secret, err := d.openSecret(to.workspace, stored)
		if err != nil && i > 0 { // which may be why it was rotated
			break
		} else if err != nil {
			return to, err
		}
		signer, err := standardwebhooks.NewWebhookRaw(secret)
		if err != nil {
			return to, err
		}
		to.signers = append(to.signers, signer)
	}
	return to, err
}

package webhooks

import (
	"context"
	"log/slog"
)

const trimSize = 10_000

// Trim removes the deliveries that are past their retention, beyond their webhook's room, or of no webhook.
func (s *Service) Trim(ctx context.Context) error {
	for webhook := new(int64); ; {
		err := s.db.QueryRow(ctx, `SELECT min(webhook_id) FROM webhook_deliveries WHERE webhook_id > $1`, *webhook).
			Scan(&webhook)
		if err != nil || webhook == nil {
			return err
		}
		if err := untilDone(func(ctx context.Context) (bool, error) { return s.trim(ctx, *webhook) })(ctx); err != nil {
			return err
		}
	}
}

func (s *Service) trim(ctx context.Context, webhook int64) (more bool, err error) {
	var removed, dropped int64
	err = s.db.QueryRow(ctx, `
		WITH ranked AS (
			SELECT id, due_at, sum(octet_length(payload))
				OVER (ORDER BY state = 'pending' DESC, state = 'failed' DESC, id DESC) AS bytes
			FROM webhook_deliveries WHERE webhook_id = $1
		), removed AS (
			DELETE FROM webhook_deliveries WHERE webhook_id = $1 AND id = ANY(ARRAY(
				SELECT id FROM ranked WHERE bytes > $2 OR due_at < now() - $3::interval
					OR NOT EXISTS (SELECT FROM webhooks WHERE id = $1) LIMIT $4))
			RETURNING state
		), counts AS (
			SELECT count(*) AS removed, count(*) FILTER (WHERE state = 'pending') AS dropped FROM removed
		), noted AS (
			UPDATE webhooks w SET dropped = w.dropped + c.dropped FROM counts c
				WHERE w.id = $1 AND c.dropped > 0 RETURNING c.dropped
		)
		SELECT removed, coalesce((SELECT dropped FROM noted), 0) FROM counts`,
		webhook, int64(s.config.QueueSize), s.config.Retention, trimSize).Scan(&removed, &dropped)
	if dropped > 0 {
		s.dropped.Add(float64(dropped))
		slog.Warn("dropped pending deliveries of a webhook, by --webhook-queue-size or --webhook-retention",
			"webhook", webhook, "deliveries", dropped)
	}
	return removed == trimSize, err
}

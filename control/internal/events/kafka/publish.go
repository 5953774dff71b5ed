package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"pipit/shared/wire"
)

const (
	// A round ends at either of these.
	roundRows, roundClicks = 500, 20_000
	produceTimeout         = 30 * time.Second
)

// Publish sends the outbox to the brokers until it is empty. Two at once only repeat clicks.
func (o *Outbox) Publish(ctx context.Context) error {
	for {
		rows, records, err := o.oldest(ctx)
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := o.produce(ctx, records); err != nil {
			return fmt.Errorf("topic %s: %w", o.config.Topic, err)
		}
		o.published.Add(float64(len(records)))
		// By their IDs, since a row with a lower one may have been committed in the meantime.
		if _, err := o.db.Exec(ctx, `DELETE FROM kafka_outbox WHERE id = ANY($1)`, rows); err != nil {
			return err
		}
	}
}

func (o *Outbox) oldest(ctx context.Context) (ids []int64, records []*kgo.Record, err error) {
	var (
		id, clicks int64
		packed     []byte
	)
	rows, _ := o.db.Query(ctx, `
		SELECT id, clicks, records FROM (
			SELECT *, sum(clicks) OVER (ORDER BY id) AS total FROM kafka_outbox ORDER BY id LIMIT $1) o
		WHERE total <= $2 ORDER BY id`, roundRows, roundClicks)
	_, err = pgx.ForEachRow(rows, []any{&id, &clicks, &packed}, func() error {
		unpacked, err := unpack(packed)
		if errors.Is(err, wire.ErrDamaged) {
			o.dropped.Add(float64(clicks))
			slog.Error("a row of the Kafka outbox is damaged; dropping it", "clicks", clicks, "error", err)
			unpacked, err = nil, nil
		}
		ids, records = append(ids, id), append(records, unpacked...)
		return err
	})
	return ids, records, err
}

// produce returns when ctx ends, which the client does not while a silent broker has its request.
func (o *Outbox) produce(ctx context.Context, records []*kgo.Record) error {
	done := make(chan error, 1)
	go func() { done <- o.client.ProduceSync(ctx, records...).FirstErr() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

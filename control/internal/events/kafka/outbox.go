package kafka

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kgo"

	"pipit/control/internal/analytics"
	"pipit/control/internal/domains"
	"pipit/control/internal/events/clickevent"
	"pipit/control/internal/postgres"
	"pipit/shared/ops"
	"pipit/shared/wire"
)

const (
	// messageFormat changes only when a consumer could misread a message. New fields do not change it.
	messageFormat = 1
	// rowClicks is the most clicks in one row of the outbox.
	rowClicks = 1000
)

type message struct {
	Version int `json:"version"`
	clickevent.Click
}

// Outbox is safe for concurrent use, and any number of them may share a database.
type Outbox struct {
	db      *postgres.DB
	domains *domains.Registry
	config  Config
	client  *kgo.Client

	published, dropped prometheus.Counter
	clicks, bytes      atomic.Int64
}

// New returns an outbox, and connects to nothing.
func New(db *postgres.DB, domains *domains.Registry, config Config, registry prometheus.Registerer) (*Outbox, error) {
	client, err := kgo.NewClient(config.options()...)
	o := &Outbox{db: db, domains: domains, config: config, client: client}
	with := ops.Metrics{Registerer: registry}
	o.published = with.Counter("pipit_kafka_published_clicks_total", "Clicks that the brokers have acknowledged.")
	o.dropped = with.Counter("pipit_kafka_dropped_clicks_total",
		"Clicks that left the outbox unpublished, because it was full or they were damaged.")
	with.Amount("pipit_kafka_outbox_clicks", "Clicks that wait for the brokers.", o.clicks.Load)
	with.Amount("pipit_kafka_outbox_bytes", "How much of --kafka-outbox-size is in use.", o.bytes.Load)
	return o, err
}

// Close ends the connections to the brokers.
func (o *Outbox) Close() { o.client.Close() }

// Queue is an analytics.AppliedHook.
func (o *Outbox) Queue(
	ctx context.Context, tx pgx.Tx, batch wire.BatchID, clicks func() []analytics.AppliedClick,
) error {
	for chunk := range slices.Chunk(clicks(), rowClicks) {
		records := make([]*kgo.Record, len(chunk))
		for i := range chunk {
			c, err := clickevent.Describe(ctx, o.domains, batch, &chunk[i])
			if err != nil {
				return err
			}
			records[i] = &kgo.Record{Key: []byte(c.Domain + "/" + c.Code)}
			records[i].Value, err = json.Marshal(message{messageFormat, c})
			if err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `INSERT INTO kafka_outbox (clicks, records) VALUES ($1, $2)`,
			len(records), pack(records))
		if err != nil {
			return err
		}
	}
	return nil
}

// Trim measures the outbox, and drops the oldest clicks that are beyond its size.
func (o *Outbox) Trim(ctx context.Context) error {
	var clicks, bytes, dropped int64
	err := o.db.QueryRow(ctx, `
		WITH ranked AS (
			SELECT id, clicks, sum(octet_length(records)) OVER (ORDER BY id DESC) AS bytes FROM kafka_outbox
		), removed AS (
			DELETE FROM kafka_outbox WHERE id = ANY(ARRAY(SELECT id FROM ranked WHERE bytes > $1)) RETURNING clicks
		)
		SELECT coalesce(sum(clicks), 0), coalesce(max(bytes), 0), (SELECT coalesce(sum(clicks), 0) FROM removed)
			FROM ranked WHERE bytes <= $1`,
		int64(o.config.OutboxSize)).Scan(&clicks, &bytes, &dropped)
	if err != nil {
		return err
	}
	o.clicks.Store(clicks)
	o.bytes.Store(bytes)
	if dropped > 0 {
		o.dropped.Add(float64(dropped))
		slog.Error("the outbox is over --kafka-outbox-size; its oldest clicks will not reach Kafka", "clicks", dropped)
	}
	return nil
}

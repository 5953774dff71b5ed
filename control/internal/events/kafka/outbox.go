package kafka

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kgo"

	"pipit/control/internal/analytics"
	"pipit/control/internal/conversions"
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

type conversionMessage struct {
	Version   int   `json:"version"`
	Workspace int32 `json:"workspace_id"`
	conversions.Conversion
}

// Kind is what an outbox holds. Its table counts them in a column of that name.
type Kind struct {
	Noun  string
	table string
}

// The kinds of outbox.
var (
	Clicks      = Kind{"clicks", "kafka_outbox"}
	Conversions = Kind{"conversions", "kafka_conversions"}
)

// Outbox is safe for concurrent use, and any number of them may share a database.
type Outbox struct {
	Kind
	db      *postgres.DB
	domains *domains.Registry
	topic   string
	size    int64
	client  *kgo.Client

	published, dropped prometheus.Counter
	waiting, bytes     atomic.Int64
}

// New returns an outbox, and connects to nothing.
func New(
	kind Kind, db *postgres.DB, domains *domains.Registry, config Config, registry prometheus.Registerer,
) (o *Outbox, err error) {
	o = &Outbox{Kind: kind, db: db, domains: domains, topic: config.Topic, size: int64(config.OutboxSize)}
	bytesName := "pipit_kafka_outbox_bytes"
	if kind == Conversions {
		o.topic, bytesName = config.ConversionsTopic, "pipit_kafka_conversions_outbox_bytes"
	}
	with := ops.Metrics{Registerer: registry}
	o.published = with.Counter("pipit_kafka_published_"+o.Noun+"_total",
		"The "+o.Noun+" that the brokers have acknowledged.")
	o.dropped = with.Counter("pipit_kafka_dropped_"+o.Noun+"_total",
		"The "+o.Noun+" that left the outbox unpublished, because it was full or they were damaged.")
	with.Amount("pipit_kafka_outbox_"+o.Noun, "The "+o.Noun+" that wait for the brokers.", o.waiting.Load)
	with.Amount(bytesName, "How much of --kafka-outbox-size the "+o.Noun+" use.", o.bytes.Load)
	o.client, err = kgo.NewClient(append(config.options(), kgo.DefaultProduceTopic(o.topic))...)
	return o, err
}

// Close ends the connections to the brokers.
func (o *Outbox) Close() { o.client.Close() }

// Queue is an analytics.AppliedHook, for the outbox of Clicks.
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
		if err := o.insert(ctx, tx, records); err != nil {
			return err
		}
	}
	return nil
}

// QueueConversions is a conversions.Hook, for the outbox of Conversions. The key is the link's, so a refund follows
// its sale.
func (o *Outbox) QueueConversions(
	ctx context.Context, tx pgx.Tx, workspace int32, recorded []conversions.Conversion,
) error {
	records := make([]*kgo.Record, len(recorded))
	for i, c := range recorded {
		value, err := json.Marshal(conversionMessage{messageFormat, workspace, c})
		if err != nil {
			return err
		}
		records[i] = &kgo.Record{Key: []byte(c.Domain + "/" + c.Code), Value: value}
	}
	return o.insert(ctx, tx, records)
}

func (o *Outbox) insert(ctx context.Context, tx pgx.Tx, records []*kgo.Record) error {
	_, err := tx.Exec(ctx, `INSERT INTO `+o.table+` (`+o.Noun+`, records) VALUES ($1, $2)`, len(records), pack(records))
	return err
}

// Trim measures the outbox, and drops the oldest records that are beyond its size.
func (o *Outbox) Trim(ctx context.Context) error {
	var waiting, bytes, dropped int64
	err := o.db.QueryRow(ctx, fmt.Sprintf(`
		WITH ranked AS (
			SELECT id, %[2]s AS n, sum(octet_length(records)) OVER (ORDER BY id DESC) AS bytes FROM %[1]s
		), removed AS (
			DELETE FROM %[1]s WHERE id = ANY(ARRAY(SELECT id FROM ranked WHERE bytes > $1)) RETURNING %[2]s AS n
		)
		SELECT coalesce(sum(n), 0), coalesce(max(bytes), 0), (SELECT coalesce(sum(n), 0) FROM removed)
			FROM ranked WHERE bytes <= $1`, o.table, o.Noun),
		o.size).Scan(&waiting, &bytes, &dropped)
	if err != nil {
		return err
	}
	o.waiting.Store(waiting)
	o.bytes.Store(bytes)
	if dropped > 0 {
		o.dropped.Add(float64(dropped))
		slog.Error("the outbox is over --kafka-outbox-size; its oldest "+o.Noun+" will not reach Kafka",
			o.Noun, dropped)
	}
	return nil
}

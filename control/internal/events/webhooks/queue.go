package webhooks

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/links"
	"pipit/control/internal/postgres"
)

// messageFormat changes only when a receiver could misread a message. New fields do not change it.
const messageFormat = 1

// message is a request's body.
type message[Data any] struct {
	Version   int       `json:"version"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Workspace int32     `json:"workspace_id"`
	Data      Data      `json:"data"`
}

// outgoing collects deliveries, as the columns of their rows.
type outgoing struct {
	webhooks         []int64
	events, subjects []string
	payloads         [][]byte
}

func add[Data any](out *outgoing, to []int64, subject string, m message[Data]) error {
	m.Version, m.Timestamp = messageFormat, m.Timestamp.UTC()
	payload, err := json.Marshal(m)
	for _, webhook := range to {
		out.webhooks, out.events = append(out.webhooks, webhook), append(out.events, m.Type)
		out.subjects, out.payloads = append(out.subjects, subject), append(out.payloads, payload)
	}
	return err
}

func (out *outgoing) insert(ctx context.Context, tx pgx.Tx) error {
	if len(out.webhooks) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO webhook_deliveries (webhook_id, event, subject, payload)
			SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bytea[])`,
		out.webhooks, out.events, out.subjects, out.payloads)
	return err
}

// Queue tells the workspace's webhooks that want such an event, if tx commits.
func Queue[Data any](ctx context.Context, tx pgx.Tx, workspace int32, event, subject string, data Data) error {
	to, err := subscribersOf(ctx, tx, workspace, event)
	if err != nil {
		return err
	}
	var out outgoing
	m := message[Data]{Type: event, Timestamp: time.Now(), Workspace: workspace, Data: data}
	if err := add(&out, to, subject, m); err != nil {
		return err
	}
	return out.insert(ctx, tx)
}

func subscribersOf(ctx context.Context, tx pgx.Tx, workspace int32, event string) ([]int64, error) {
	return postgres.Column[int64](ctx, tx,
		`SELECT id FROM webhooks WHERE workspace_id = $1 AND $2 = ANY(events)`, workspace, event)
}

// linkEvent is something that happened to a link.
type linkEvent struct {
	kind string
	at   time.Time
	link *links.Link
	to   []int64
}

// queueLinkEvents passes over events that go to nobody.
func (s *Service) queueLinkEvents(ctx context.Context, tx pgx.Tx, events []linkEvent) error {
	var wanted []linkEvent
	var subjects []*links.Link
	for _, e := range events {
		if len(e.to) > 0 {
			wanted, subjects = append(wanted, e), append(subjects, e.link)
		}
	}
	views, err := s.links.Views(ctx, subjects)
	if err != nil {
		return err
	}
	var out outgoing
	for i, e := range wanted {
		m := message[*links.View]{Type: e.kind, Timestamp: e.at, Workspace: e.link.Workspace, Data: &views[i]}
		if err := add(&out, e.to, views[i].Domain+"/"+views[i].Code, m); err != nil {
			return err
		}
	}
	return out.insert(ctx, tx)
}

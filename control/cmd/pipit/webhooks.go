package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/events/webhooks"
)

type webhooksCommand struct {
	remote
	List       listWebhooks   `cmd:"" default:"withargs" help:"List the workspace's webhooks (the default)." example:"webhooks"`
	Create     createWebhook  `cmd:"" aliases:"add" help:"Make a webhook, whose secret is shown this once." example:"webhooks create https://example.com/hooks --events link.created,clicks.recorded"`
	Edit       editWebhook    `cmd:"" help:"Change, pause or resume one." example:"webhooks edit 3 --paused"`
	Rotate     rotateWebhook  `cmd:"" help:"Make a new secret, which is shown this once." example:"webhooks rotate 3 --overlap-hours 48"`
	Delete     deleteWebhook  `cmd:"" help:"Remove one, with its deliveries." example:"webhooks delete 3"`
	Deliveries listDeliveries `cmd:"" help:"List its deliveries, newest first." example:"webhooks deliveries 3 --state failed"`
	Replay     replayWebhook  `cmd:"" help:"Send all deliveries again whose last try failed." example:"webhooks replay 3"`
}

type webhookID struct {
	ID int64 `arg:"" json:"-" help:"The webhook's ID, as listed."`
}

func (w webhookID) at(rest ...string) request {
	return at(append([]string{"webhooks", fmt.Sprint(w.ID)}, rest...)...)
}

type listWebhooks struct{}

func (*listWebhooks) Run(ctx context.Context, s *session) error {
	return list(ctx, s, at("webhooks"), everything, "ID,URL,EVENTS,PAUSED,PENDING,FAILED", webhookRow)
}

func webhookRow(w webhooks.Webhook) []string {
	return []string{fmt.Sprint(w.ID), w.URL, strings.Join(w.Events, ", "), display.Yes(w.Paused),
		display.Count(w.Pending), display.Count(w.Failed)}
}

// describeSecret prints the secret alone on standard output, for a script to keep.
func describeSecret(w webhooks.Webhook) [][]string {
	fmt.Fprintf(os.Stderr, "This is the secret of webhook %d. It is not shown again.\n", w.ID)
	if w.OverlapEndsAt != nil {
		fmt.Fprintf(os.Stderr, "The old one signs too until %s.\n", display.Time(w.OverlapEndsAt))
	}
	return line(w.Secret)
}

type createWebhook struct {
	URL    string   `json:"url" arg:"" help:"The receiver."`
	Events []string `json:"events" required:"" placeholder:"EVENT" help:"Such as link.created or clicks.recorded."`
}

func (c *createWebhook) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("webhooks").post(), c, describeSecret)
}

// editWebhook is flags and their JSON. A flag that is not given is left out.
type editWebhook struct {
	webhookID
	URL    *string  `json:"url,omitzero" name:"url" help:"The new receiver, which gets the pending deliveries too."`
	Events []string `json:"events,omitzero" placeholder:"EVENT" help:"All that it is to get."`
	Paused *bool    `json:"paused,omitzero" negatable:"" help:"Events are queued, and not sent."`
}

func (c *editWebhook) Run(ctx context.Context, s *session) error {
	return edit(ctx, s, c.at(), c, nil, func(w webhooks.Webhook) [][]string {
		return [][]string{webhookRow(w)}
	})
}

type rotateWebhook struct {
	webhookID
	OverlapHours int64 `json:"overlap_hours" default:"24" help:"For how long messages are signed with the old secret too."`
}

func (c *rotateWebhook) Run(ctx context.Context, s *session) error {
	return show(ctx, s, c.at("rotate").post(), c, describeSecret)
}

type deleteWebhook struct{ webhookID }

func (c *deleteWebhook) Run(ctx context.Context, s *session) error {
	return remove(ctx, s, c.at(), "removed", fmt.Sprint(c.ID))
}

type listDeliveries struct {
	webhookID
	State string `enum:",pending,delivered,failed" default:"" placeholder:"STATE" help:"pending, delivered or failed."`
	paging
}

func (c *listDeliveries) Run(ctx context.Context, s *session) error {
	const header = "ID,EVENT,SUBJECT,STATE,TRIES,STATUS,ERROR"
	r := c.at("deliveries").with("state", c.State)
	return list(ctx, s, r, c.paging, header, func(d webhooks.Delivery) []string {
		return []string{fmt.Sprint(d.ID), d.Event, d.Subject, d.State, fmt.Sprint(d.Attempts),
			fmt.Sprint(d.Status), d.Error}
	})
}

type replayWebhook struct{ webhookID }

func (c *replayWebhook) Run(ctx context.Context, s *session) error {
	return show(ctx, s, c.at("replay").post(), noBody, func(r webhooks.Replayed) [][]string {
		return line("Queued " + counted(r.Count, "message") + " again.")
	})
}

package control

import (
	"context"
	"fmt"
	"time"

	"pipit/control/internal/events/kafka"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/plumbing/chores"
	"pipit/shared/pace"
)

// wireEvents adds what tells other systems of links and clicks, and connects to nothing.
func (p *parts) wireEvents() (err error) {
	p.Webhooks = webhooks.New(p.DB, p.Links, p.Domains, p.config.Webhooks, p.registry)
	p.Clicks.OnApplied(p.Webhooks.QueueClicks)
	if len(p.config.Kafka.Brokers) == 0 {
		return nil
	}
	p.outbox, err = kafka.New(p.DB, p.Domains, p.config.Kafka, p.registry)
	if err != nil {
		return fmt.Errorf("--kafka-brokers: %w", err)
	}
	p.Clicks.OnApplied(p.outbox.Queue)
	return nil
}

func (p *parts) publishClicks(ctx context.Context) {
	defer p.outbox.Close()
	chores.Run(ctx, p.DB, "publishing clicks to Kafka", 250*time.Millisecond, chores.Whole(p.outbox.Publish))
}

// trimOutbox runs on every instance, so that each one's gauges are true.
func (p *parts) trimOutbox(ctx context.Context) {
	pace.Every(ctx, 10*time.Second, "trimming the Kafka outbox", p.outbox.Trim)
}

// cutFeed waits for the webhooks, which take their link events from the feed.
func (p *parts) cutFeed(ctx context.Context) error {
	if held, err := p.Webhooks.HoldsFeed(ctx, p.config.FeedRetention); err != nil || held {
		return err
	}
	return p.snapshots.Prune(ctx)
}

package api

import (
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/plumbing/page"
)

type deliveryPath struct {
	Numbered
	Delivery int64 `path:"delivery"`
}

func (a *API) webhookRoutes() {
	accept(a, admin("POST /v1/webhooks", "createWebhook", "Make a webhook, whose secret is shown this once").created(),
		a.Webhooks.Create)
	listWhole(a, admin("GET /v1/webhooks", "listWebhooks", "List webhooks"), a.Webhooks.List)
	handle(a, admin("GET /v1/webhooks/{id}", "getWebhook", "Read a webhook"), at[Numbered](a.Webhooks.Get))
	patchAt[numberedWithBody](a, admin("PATCH /v1/webhooks/{id}", "editWebhook", "Edit, pause or resume a webhook"),
		a.Webhooks.Update)
	remove[Numbered](a, admin("DELETE /v1/webhooks/{id}", "deleteWebhook", "Remove a webhook and its deliveries"),
		a.Webhooks.Delete)

	acceptAt[numberedWithBody](a, admin("POST /v1/webhooks/{id}/rotate", "rotateWebhookSecret",
		"Make a new secret, which is shown this once"), a.Webhooks.Rotate)
	handle(a, admin("GET /v1/webhooks/{id}/deliveries", "listDeliveries",
		"List a webhook's deliveries with their outcomes, newest first"),
		func(ctx context.Context, actor access.Actor, in *struct {
			Numbered
			State string `query:"state" enum:"pending,delivered,failed"`
			page.Request
		}) (page.Of[webhooks.Delivery], error) {
			return a.Webhooks.Deliveries(ctx, actor, in.ID, in.State, in.Request)
		})
	handle(a, admin("GET /v1/webhooks/{id}/deliveries/{delivery}", "getDelivery", "Read a delivery with its payload"),
		func(ctx context.Context, actor access.Actor, in *deliveryPath) (webhooks.Delivery, error) {
			return a.Webhooks.Delivery(ctx, actor, in.ID, in.Delivery)
		})
	handle(a, admin("POST /v1/webhooks/{id}/deliveries/{delivery}/replay", "replayDelivery",
		"Send a delivery again").accepted(),
		func(ctx context.Context, actor access.Actor, in *deliveryPath) (webhooks.Delivery, error) {
			return a.Webhooks.Replay(ctx, actor, in.ID, in.Delivery)
		})
	handle(a, admin("POST /v1/webhooks/{id}/replay", "replayFailedDeliveries",
		"Send all deliveries again whose last try failed").accepted(), at[Numbered](a.Webhooks.ReplayFailed))
}

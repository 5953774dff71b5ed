package api

import (
	"context"
	"net/http"
	"reflect"

	"pipit/control/internal/access"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/plumbing/page"
)

// WebhookPath names a webhook in a route.
type WebhookPath struct {
	ID int64 `path:"id"`
}

type deliveryPath struct {
	WebhookPath
	Delivery int64 `path:"delivery"`
}

func (a *API) webhookRoutes() {
	accept(a, route{pattern: "POST /v1/webhooks", id: "createWebhook", role: access.Admin, summary: "Make a webhook, whose secret is shown this once", status: http.StatusCreated}, a.Webhooks.Create)
	handle(a, route{pattern: "GET /v1/webhooks", id: "listWebhooks", role: access.Admin, summary: "List webhooks"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (page.Of[webhooks.Webhook], error) {
			all, err := a.Webhooks.List(ctx, actor)
			return page.Whole(all), err
		})
	handle(a, route{pattern: "GET /v1/webhooks/{id}", id: "getWebhook", role: access.Admin, summary: "Read a webhook"},
		func(ctx context.Context, actor access.Actor, in *WebhookPath) (webhooks.Webhook, error) {
			return a.Webhooks.Get(ctx, actor, in.ID)
		})
	handle(a, route{pattern: "PATCH /v1/webhooks/{id}", id: "editWebhook", role: access.Admin, summary: "Edit, pause or resume a webhook", body: reflect.TypeFor[webhooks.Settings]()},
		func(ctx context.Context, actor access.Actor, in *struct {
			WebhookPath
			RawBody []byte
		}) (webhooks.Webhook, error) {
			return a.Webhooks.Update(ctx, actor, in.ID, patchWith[webhooks.Settings](in.RawBody))
		})
	perform(a, route{pattern: "DELETE /v1/webhooks/{id}", id: "deleteWebhook", role: access.Admin, summary: "Remove a webhook and its deliveries"},
		func(ctx context.Context, actor access.Actor, in *WebhookPath) error {
			return a.Webhooks.Delete(ctx, actor, in.ID)
		})

	handle(a, route{pattern: "GET /v1/webhooks/{id}/deliveries", id: "listDeliveries", role: access.Admin, summary: "List a webhook's deliveries with their outcomes, newest first"},
		func(ctx context.Context, actor access.Actor, in *struct {
			WebhookPath
			State string `query:"state" enum:"pending,delivered,failed"`
			page.Request
		}) (page.Of[webhooks.Delivery], error) {
			return a.Webhooks.Deliveries(ctx, actor, in.ID, in.State, in.Request)
		})
	handle(a, route{pattern: "GET /v1/webhooks/{id}/deliveries/{delivery}", id: "getDelivery", role: access.Admin, summary: "Read a delivery with its payload"},
		func(ctx context.Context, actor access.Actor, in *deliveryPath) (webhooks.Delivery, error) {
			return a.Webhooks.Delivery(ctx, actor, in.ID, in.Delivery)
		})
	handle(a, route{pattern: "POST /v1/webhooks/{id}/deliveries/{delivery}/replay", id: "replayDelivery", role: access.Admin, summary: "Send a delivery again", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *deliveryPath) (webhooks.Delivery, error) {
			return a.Webhooks.Replay(ctx, actor, in.ID, in.Delivery)
		})
	handle(a, route{pattern: "POST /v1/webhooks/{id}/replay", id: "replayFailedDeliveries", role: access.Admin, summary: "Send all deliveries again whose last try failed", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *WebhookPath) (webhooks.Replayed, error) {
			return a.Webhooks.ReplayFailed(ctx, actor, in.ID)
		})
}

package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/access"
)

// tagged is a thing that can be edited.
type tagged interface{ ETag() string }

type taggedAnswer[T any] struct {
	ETag string `header:"ETag" doc:"For If-Match. It changes with the settings, and not with any count."`
	Body T
}

func handleTagged[In, Out any](a *API, r route, call useCase[*In, Out]) {
	register(a, r, func(ctx context.Context, actor access.Actor, in *In) (*taggedAnswer[Out], error) {
		out, err := call(ctx, actor, in)
		return &taggedAnswer[Out]{any(out).(tagged).ETag(), out}, err
	})
}

// conditional has the operations whose use cases call etag.Check.
var conditional = strings.Fields(`editLink deleteLink restoreLink editDomain deleteDomain
	editCampaign deleteCampaign editWebhook deleteWebhook setPolicy`)

func describeIfMatch(op *huma.Operation) {
	op.Parameters = append(op.Parameters, &huma.Param{
		Name: "If-Match", In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "An ETag that was read. If it is out of date, nothing is changed and the answer is 412.",
	})
}

func ifMatch(r *http.Request) string { return strings.Join(r.Header.Values("If-Match"), ",") }

package dashboard

import (
	"sync"

	"pipit/control/internal/access"
	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/dashboard/reference"
	"pipit/shared/bans"
)

func (d *Dashboard) operationRoutes() {
	d.page("GET /operations", access.Operator, d.operationsPage)
	d.action("/operations/lift", access.Operator, func(v *visit) error {
		return v.finish(d.Operations.LiftBan(v.ctx, v.Actor, v.text("address")), "/operations", "The ban is lifted.")
	}, d.operationsPage)

	// The reference is as public as /openapi.json, from which it is made.
	api := sync.OnceValue(func() reference.Reference { return reference.Of(d.options.OpenAPI) })
	d.page("GET /docs", anyone, func(v *visit) error {
		return v.render("docs", "API reference", docsPage{api(), v.origin()})
	})
}

type docsPage struct {
	reference.Reference
	Origin string
}

type operationsPage struct {
	Edges       []feed.Edge
	Bans        page.Of[bans.Ban]
	RedisIsDown bool
}

func (d *Dashboard) operationsPage(v *visit) (err error) {
	var p operationsPage
	p.Edges, err = d.Operations.Edges(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	// The edges matter most just when Redis is down.
	p.Bans, err = d.Operations.ListBans(v.ctx, v.Actor, v.paging())
	if problem.Is(err, problem.KindUnavailable) {
		p.RedisIsDown, err = true, nil
	}
	return v.show(err, "operations", "Operations", p)
}

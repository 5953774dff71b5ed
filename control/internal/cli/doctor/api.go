package doctor

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	pipit "pipit/control/client"
	"pipit/control/internal/cli/client"
	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/page"
)

const (
	highLagMS = 1000
	highSpool = 16 << 20
)

// api returns a client that works, or nil.
func (e *checker) api(ctx context.Context, r *report) *client.Client {
	api, err := e.Client()
	if err != nil {
		r.add(Fail, "Set PIPIT_URL and PIPIT_API_KEY, or start `pipit up`.", "%v", err)
		return nil
	}
	type caller struct {
		ReadOnly bool `json:"read_only"`
	}
	switch me, err := pipit.Get[caller](ctx, api.Client, "/v1/me", nil); {
	case err == nil && me.ReadOnly:
		r.add(Fail, readOnlyAdvice, "takes no writes, since its database is read-only")
		return nil // nor can the edges' reports be stored, so all would seem away
	case err == nil:
		r.add(OK, "", "answers, takes the key and reaches its database")
		return api
	case client.Status(err) == http.StatusUnauthorized:
		r.add(Fail, "Set PIPIT_API_KEY to control's --admin-key.", "refuses the key")
	case client.Status(err) == http.StatusServiceUnavailable:
		r.add(Fail, "Start Postgres, or mend control's --database-url.", "%v", err)
	default:
		r.add(Fail, "Start Pipit, or point PIPIT_URL at control's --listen.", "%v", err)
	}
	return nil
}

func (e *checker) edges(ctx context.Context, api *client.Client) {
	var edges []feed.Edge
	e.check(ctx, "edges", func(ctx context.Context, r *report) {
		list, err := pipit.Get[page.Of[feed.Edge]](ctx, api.Client, "/v1/edges", nil)
		edges = list.Items
		switch {
		case client.Status(err) == http.StatusForbidden:
			r.add(Skipped, "", "needs the operator's key")
		case err != nil:
			r.add(Fail, "See control's log.", "%v", err)
		case !slices.ContainsFunc(edges, func(e feed.Edge) bool { return e.Connected }):
			r.add(Fail,
				"Start pipit-edge with control's --edge-token, and with --control-url at its --internal-listen.",
				"none is connected")
		}
	})
	if len(edges) == 0 {
		return
	}
	var version string
	e.check(ctx, "API", func(ctx context.Context, r *report) {
		document, err := pipit.Get[struct{ Info struct{ Version string } }](ctx, api.Client, "/openapi.json", nil)
		version = document.Info.Version
		if err != nil {
			r.add(Warn, "Let the proxy pass /openapi.json.", "does not tell its version: %v", err)
		}
	})
	for _, edge := range edges {
		e.check(ctx, "edge "+edge.Name, func(_ context.Context, r *report) { checkEdge(r, edge, version) })
	}
}

const unlistedProxyAdvice = "If that address is your load balancer's, add it to --trusted-proxies, " +
	"or its visitors are banned together."

func checkEdge(r *report, e feed.Edge, controlVersion string) {
	spool := humanize.IBytes(uint64(e.SpoolBytes))
	if !e.Connected {
		r.add(Warn, "Start it again on its --data-dir, or see its log. A retired edge is forgotten after a day.",
			"last reported %s, with %s of clicks in its spool", humanize.Time(e.SeenAt), spool)
		return
	}
	if !e.Ready {
		r.add(Warn, "Its /readyz says why.", "is not ready")
	}
	if e.LagMS > highLagMS {
		r.add(Warn, "Check its processor and its link to control.",
			"is %d changes and %.1f s behind", e.Lag, e.LagMS/1000)
	}
	if e.SpoolBytes > highSpool {
		r.add(Warn, "Check its --ingest-url, or add instances with --role ingest.",
			"holds %s of clicks that control has not taken", spool)
	}
	if e.DroppedClicks > 0 {
		r.add(Warn, "Free its disk, raise --spool-size, and check its --ingest-url.",
			"has dropped %d clicks since it started", e.DroppedClicks)
	}
	if e.UnlistedProxy != "" {
		r.add(Warn, unlistedProxyAdvice, "takes most visitors for %s, which forwards them", e.UnlistedProxy)
	}
	if len(e.Lacks) > 0 {
		r.add(Warn, "Upgrade it.", "is too old for these settings, which are refused: %s", strings.Join(e.Lacks, ", "))
	}
	if controlVersion != "" && e.Version != controlVersion {
		r.add(Warn, "Finish the upgrade.", "runs %s, and control runs %s", e.Version, controlVersion)
	}
	r.otherwise("is ready and follows the feed")
}

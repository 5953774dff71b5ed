package yourls

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"pipit/control/internal/analytics"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/reports"
	"pipit/control/internal/web/gate"
	"pipit/shared/linkkey"
)

// maxDepth is how far start and limit together reach into a list.
const maxDepth = analytics.MaxTop

func (c *call) totals(ctx context.Context) (*totals, error) {
	count, err := c.Search.Count(ctx, c.actor)
	if err != nil {
		return nil, err
	}
	stats, err := c.Reports.Stats(ctx, c.actor, reports.Question{}, "")
	return &totals{count, stats.Clicks}, err
}

func (c *call) totalStats(ctx context.Context) (a answer, err error) {
	a.DBStats, err = c.totals(ctx)
	return a, err
}

func (c *call) stats(ctx context.Context) (a answer, err error) {
	start, startErr := c.number("start", maxDepth-1)
	limit, err := c.number("limit", maxDepth-start)
	filters := map[string]func(context.Context, int) ([]links.View, error){"top": c.mostClicked, "last": c.newest}
	first := filters[cmp.Or(c.form.Get("filter"), "top")]
	if first == nil {
		err = problem.Invalid("filter", "must be top or last; bottom and rand are not supported")
	}
	if err := cmp.Or(startErr, err); err != nil {
		return a, err
	}
	if limit > 0 {
		if err := gate.ReadingAll.Check(c.actor); err != nil { // the list shows destinations
			return a, err
		}
		views, err := first(ctx, start+limit)
		if err != nil {
			return a, err
		}
		for _, v := range views[min(start, len(views)):] {
			a.Links = append(a.Links, show(v))
		}
	}
	a.Stats, err = c.totals(ctx)
	return a, err
}

func (c *call) number(name string, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(c.form.Get(name), "0"))
	if err != nil || n < 0 || n > most {
		return 0, problem.Invalid(name, "must be from 0 to %d: start and limit reach the first %d links",
			most, maxDepth)
	}
	return n, nil
}

func (c *call) newest(ctx context.Context, n int) ([]links.View, error) {
	found, err := c.Search.List(ctx, c.actor, search.Filter{}, page.Request{Limit: n})
	return found.Items, err
}

// mostClicked asks for more while deleted links, which keep their clicks, take up places.
func (c *call) mostClicked(ctx context.Context, n int) ([]links.View, error) {
	for asked := n; ; asked = min(4*asked, maxDepth) {
		everything := analytics.Query{Scope: analytics.Scope{Workspace: c.actor.Workspace}}
		top, err := c.Clicks.TopWithImported(ctx, everything, asked)
		if err != nil {
			return nil, err
		}
		var keys []linkkey.Key
		for _, l := range top {
			keys = append(keys, l.Key)
		}
		views, err := c.Links.ViewsOf(ctx, keys)
		views = slices.DeleteFunc(views, func(v links.View) bool { return v.Status == links.StatusDeleted })
		if err != nil || len(views) >= n || len(top) < asked || asked == maxDepth {
			return views[:min(n, len(views))], err
		}
	}
}

package dashboard

import (
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/health"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/dashboard/chart"
	"pipit/shared/linkkey"
)

const trendDays = 14

func (d *Dashboard) linkRoutes() {
	d.page("GET /links", access.Viewer, d.linksPage)
	d.action("/links", access.Editor, d.shorten, d.linksPage)
	d.action("/links/many", access.Editor, d.changeMany, d.linksPage)
	d.page("GET /links/broken", access.Viewer, func(v *visit) error {
		broken, err := d.Health.Broken(v.ctx, v.Actor, v.paging())
		return v.show(err, "broken", "Broken destinations", broken)
	})
	d.deletionRoutes()
}

// link is a link as pages show it.
type link struct {
	links.View
	Trend chart.Spark
}

func linksOf(views []links.View) []link {
	shown := make([]link, len(views))
	for i, view := range views {
		shown[i].View = view
	}
	return shown
}

// At returns the address of one of the link's pages.
func (l link) At(path string) string { return address(path, "domain", l.Domain, "code", l.Code) }

// Key names the link in a form. No domain has a slash.
func (l link) Key() string { return l.Domain + "/" + l.Code }

func (v *visit) ref() links.Ref { return links.Ref{Domain: v.Query("domain"), Code: v.Query("code")} }

// names are what a form's controls offer, the first two as pairs of a value and a label.
type names struct {
	Domains   []string
	Campaigns []string
}

func (d *Dashboard) names(v *visit) (n names, err error) {
	domains, err := d.Domains.List(v.ctx, v.Actor)
	if err != nil {
		return n, err
	}
	for _, domain := range domains {
		if pair := []string{domain.Name, domain.Name}; domain.Default {
			n.Domains = append(pair, n.Domains...)
		} else {
			n.Domains = append(n.Domains, pair...)
		}
	}
	campaigns, err := d.Campaigns.List(v.ctx, v.Actor, page.Request{Limit: 200})
	for _, campaign := range campaigns.Items {
		n.Campaigns = append(n.Campaigns, campaign.Name)
	}
	return n, err
}

type linksPage struct {
	names
	Links    []link
	Next     *string
	Made     *link
	Filtered bool
	Broken   []health.Destination // the busiest two
	Partial  bool
}

func (d *Dashboard) linksPage(v *visit) (err error) {
	filter := search.Filter{
		Q: v.Query("q"), Tag: v.Query("tag"), Campaign: v.Query("campaign"), Domain: v.Query("domain"),
		Status: v.Query("status"), CreatedBy: v.Query("created_by"),
	}
	p := linksPage{Filtered: filter != search.Filter{} || v.Query("health") != ""}
	p.names, err = d.names(v)
	if err != nil {
		return err
	}
	broken, err := d.Health.Broken(v.ctx, v.Actor, page.Request{Limit: 2})
	if err != nil {
		return err
	}
	p.Broken = broken.Items
	list, err := d.Health.List(v.ctx, v.Actor, filter, v.Query("health"), v.paging())
	if problem.Is(err, problem.KindInvalid) {
		v.fail(err)
	} else if err != nil {
		return err
	}
	if code := v.Query("made"); code != "" {
		if made, err := d.Links.Get(v.ctx, v.Actor, links.Ref{Domain: v.Query("on"), Code: code}); err == nil {
			p.Made = &link{View: made}
		}
	}
	p.Next, p.Partial = list.NextCursor, list.Partial
	p.Links, err = d.withTrends(v, list.Items)
	return v.show(err, "links", "Links", p)
}

func (d *Dashboard) withTrends(v *visit, views []links.View) ([]link, error) {
	keys := make([]linkkey.Key, len(views))
	for i, view := range views {
		// A link whose domain is gone keeps the zero key, which has no clicks.
		if domain, err := d.Domains.Find(v.ctx, v.Actor, view.Domain); err == nil {
			keys[i] = linkkey.Key{Domain: domain.ID, Code: linkkey.Fold(view.Code, domain.CaseInsensitive)}
		}
	}
	rows := linksOf(views)
	return rows, d.Clicks.Briefly(v.ctx, func(ctx context.Context) error {
		trends, err := d.Clicks.Trends(ctx, keys, trendDays)
		if err != nil {
			return err
		}
		for i, trend := range trends {
			rows[i].Trend = chart.NewSpark(trend)
		}
		return nil
	})
}

func (d *Dashboard) shorten(v *visit) error {
	return d.create(v, links.Draft{Settings: links.Settings{URL: v.text("url")}, Domain: v.r.PostForm.Get("on")})
}

func (d *Dashboard) create(v *visit, draft links.Draft) error {
	made, err := d.Links.Create(v.ctx, v.Actor, draft, "")
	notice := map[bool]string{true: "That address had a short link already."}[made.Reused]
	return v.finish(err, address("/links", "made", made.Code, "on", made.Domain), notice)
}

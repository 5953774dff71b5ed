package dashboard

import (
	"context"
	"net/url"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/shares"
	"pipit/control/internal/web/dashboard/chart"
)

func (d *Dashboard) shareRoutes() {
	list := func(v *visit) error { return d.sharesPage(v, nil) }
	d.page("GET /settings/shares", access.Editor, list)
	d.action("/settings/shares", access.Editor, d.createShare, list)
	d.action("/settings/shares/revoke", access.Editor, func(v *visit) error {
		err := d.Shares.Revoke(v.ctx, v.Actor, v.id())
		return v.finish(err, v.With("/settings/shares"), "The report is no longer shared.")
	}, list)
	d.page("GET "+shares.Path+"{token}", anyone, d.sharedPage)
}

func (v *visit) shareSubject() shares.Subject {
	return shares.Subject{Campaign: v.Query("campaign"), Code: v.Query("code"), Domain: v.Query("domain")}
}

type sharesPage struct {
	shares.Subject
	page.Of[shares.SharedReport]
	Made *shares.SharedReport
}

func (d *Dashboard) sharesPage(v *visit, made *shares.SharedReport) error {
	list, err := d.Shares.List(v.ctx, v.Actor, v.shareSubject(), v.paging())
	return v.show(err, "shares", "Shared reports", sharesPage{v.shareSubject(), list, made})
}

// createShare shows the URL in the answer itself, so it is never in an address or a cookie.
func (d *Dashboard) createShare(v *visit) error {
	r := v.reader()
	draft := shares.ShareDraft{
		Subject: v.shareSubject(), Name: r.text("name"), HideMoney: r.on("hide_money"),
		ExpiresAt: r.moment("expires_at"),
	}
	if r.err != nil {
		return r.err
	}
	made, err := d.Shares.Create(v.ctx, v.Actor, draft)
	if err != nil {
		return err
	}
	v.Form = url.Values{}
	return d.sharesPage(v, &made)
}

func (d *Dashboard) askRevokeShare(v *visit) (*question, error) {
	all := func(ctx context.Context, actor access.Actor, request page.Request) (page.Of[shares.SharedReport], error) {
		return d.Shares.List(ctx, actor, v.shareSubject(), request)
	}
	share, err := find(v, "shared report", all, func(r shares.SharedReport) bool { return r.ID == v.id() })
	return &question{
		Heading: "Stop sharing this report?", Text: "Its address stops working for everyone.", Button: "Stop sharing",
		Things: []thing{{share.Name, share.Campaign + share.Code}}, Back: v.With("/settings/shares"),
	}, err
}

type sharedPage struct {
	*shares.Report
	Interval   calendar.Interval
	Clicks     int64
	Timeline   chart.Timeline
	Funnel     *funnelView
	Tests      []testView
	Breakdowns []panel
}

func (d *Dashboard) sharedPage(v *visit) error {
	report, err := d.Shares.Open(v.ctx, v.r.PathValue("token"), v.Zone.String())
	if err != nil {
		return err
	}
	p := sharedPage{Report: report, Interval: calendar.Interval(report.Stats.Interval), Clicks: report.Stats.Clicks}
	p.Timeline = chart.NewTimeline(buckets(&report.Stats, p.Interval), nil)
	p.Tests = testsOf(report.Splits)
	if report.Campaign != nil {
		p.Funnel = funnelOf(report.Campaign, func(...string) string { return "" })
		p.Funnel.HideMoney = report.HideMoney
	}
	for _, dimension := range []string{"country", "device"} {
		breakdown := v.breakdown(dimension, &report.Stats)
		for i := range breakdown.Bars {
			breakdown.Bars[i].Href = ""
		}
		p.Breakdowns = append(p.Breakdowns, breakdown)
	}
	return v.render("shared", report.Name, p)
}

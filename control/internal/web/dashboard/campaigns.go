package dashboard

import (
	"net/url"
	"strconv"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/money"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/uploads"
)

func (d *Dashboard) campaignRoutes() {
	d.page("GET /campaigns", access.Viewer, d.campaignsPage)
	d.action("/campaigns", access.Editor, func(v *visit) error {
		r := v.reader()
		draft := campaigns.Draft{Name: r.text("name"), Schedule: campaigns.Schedule{EndsAt: r.moment("ends_at")}}
		if r.err != nil {
			return r.err
		}
		c, err := d.Campaigns.Create(v.ctx, v.Actor, draft)
		return v.finish(err, campaignAddress(c.Name), "")
	}, d.campaignsPage)

	d.page("GET /campaigns/view", access.Viewer, d.campaignPage)
	d.stream("POST /campaigns/upload", access.Editor, orBack(func(v *visit) error {
		c, err := d.Campaigns.Get(v.ctx, v.Actor, v.Query("name"))
		if err != nil {
			return err
		}
		return d.receive(v, uploads.Spreadsheet, c.Name)
	}, d.campaignPage))
	d.page("GET /campaigns/retarget", access.Editor, orBack(func(v *visit) error {
		preview, err := d.Campaigns.Preview(v.ctx, v.Actor, v.Query("name"), v.order("retarget"))
		return v.show(err, "retarget", "Check the change", preview)
	}, d.campaignPage))
	d.action("/campaigns/end", access.Editor, d.setCampaignEnd, d.campaignPage)
	d.action("/campaigns/cost", access.Editor, d.setCampaignCost, d.campaignPage)
	d.action("/campaigns/order", access.Editor, func(v *visit) error {
		_, err := d.Campaigns.Start(v.ctx, v.Actor, v.Query("name"), v.order(v.text("action")))
		return v.finish(err, campaignAddress(v.Query("name")), "The change has begun.")
	}, d.campaignPage)
	d.action("/campaigns/cancel", access.Editor, func(v *visit) error {
		_, err := d.Campaigns.Cancel(v.ctx, v.Actor, v.Query("name"), v.id())
		return v.finish(err, campaignAddress(v.Query("name")), "The change is stopped.")
	}, d.campaignPage)
	d.action("/campaigns/delete", access.Editor, func(v *visit) error {
		return v.finish(d.Campaigns.Delete(v.ctx, v.Actor, v.Query("name")), "/campaigns", "The campaign is removed.")
	}, d.campaignPage)
}

// order reads only its action's fields, since the page's address can hold those of a retarget that was not begun.
func (v *visit) order(action string) campaigns.Order {
	if action == "retarget" {
		return campaigns.Order{Action: action, URL: v.text("url"), KeepQuery: v.text("keep_query") != ""}
	}
	return campaigns.Order{Action: action, All: action == "enable" && v.text("all") != ""}
}

func campaignAddress(name string) string { return address("/campaigns/view", "name", name) }

func (d *Dashboard) campaignsPage(v *visit) error {
	list, err := d.Campaigns.List(v.ctx, v.Actor, v.paging())
	return v.show(err, "campaigns", "Campaigns", list)
}

type campaignPage struct {
	campaigns.Campaign
	campaignResults
	jobList
	Uploads   []*uploads.Upload
	ShownCost string // for the merge of that form, since the page has two
}

func (d *Dashboard) campaignPage(v *visit) error {
	c, err := d.Campaigns.Get(v.ctx, v.Actor, v.Query("name"))
	if err != nil {
		return err
	}
	jobs, err := d.Campaigns.Jobs(v.ctx, v.Actor, c.Name, page.Request{Limit: 10})
	if err != nil {
		return err
	}
	p := campaignPage{Campaign: c, jobList: jobList{jobs.Items}}
	p.Uploads, err = d.options.Uploads.List(v.ctx, v.Actor, uploads.Spreadsheet, c.Name)
	if err != nil {
		return err
	}
	p.campaignResults, err = d.campaignResults(v, c.Name)
	v.offerEdit("ends_at", v.endForm(new(c.Schedule())))
	cost := costForm(c.Cost)
	v.prefill("cost", cost)
	p.ShownCost = cost.Encode()
	if v.Query("url") == "" {
		v.prefill("url", url.Values{"keep_query": {"on"}})
	}
	return v.show(err, "campaign", c.Name, p)
}

func costForm(cost *money.Amount) url.Values {
	if cost == nil {
		return url.Values{"cost": {""}}
	}
	return url.Values{"cost": {cost.String()}}
}

func (d *Dashboard) setCampaignCost(v *visit) error {
	c, err := d.Campaigns.Update(v.ctx, v.Actor, v.Query("name"), func(s *campaigns.Schedule) error {
		r := v.merged(costForm(s.Cost))
		s.Cost = r.money("cost")
		return r.err
	})
	return v.finish(err, campaignAddress(c.Name), "Saved.")
}

func (v *visit) endForm(s *campaigns.Schedule) url.Values {
	form := url.Values{"ends_at": {momentText(s.EndsAt, v.Zone)}, "erase_after_days": {""}}
	if s.EraseAfterDays != nil {
		form.Set("erase_after_days", strconv.FormatInt(*s.EraseAfterDays, 10))
	}
	return form
}

func (v *visit) editEnd(s *campaigns.Schedule) error {
	r := v.merged(v.endForm(s))
	if r.text("ends_at") != momentText(s.EndsAt, v.Zone) { // else its seconds stay
		s.EndsAt = r.moment("ends_at")
	}
	switch r.text("erase_after_days") {
	case "":
		s.EraseAfterDays = nil
	case "0":
		s.EraseAfterDays = new(int64)
	default:
		s.EraseAfterDays = new(r.count("erase_after_days"))
	}
	return r.err
}

func (d *Dashboard) setCampaignEnd(v *visit) error {
	name := v.Query("name")
	if v.text("extend") == "" {
		_, err := d.Campaigns.Update(v.ctx, v.Actor, name, v.editEnd)
		return v.finish(err, campaignAddress(name), "Saved.")
	}
	c, err := d.Campaigns.Get(v.ctx, v.Actor, name)
	if err != nil {
		return err
	}
	schedule := c.Schedule()
	if err := v.editEnd(&schedule); err != nil {
		return err
	}
	if schedule.EndsAt == nil {
		return problem.Invalid("ends_at", "is required to extend the links")
	}
	_, err = d.Campaigns.Start(v.ctx, v.Actor, name, campaigns.Order{Action: "extend", EndsAt: schedule.EndsAt})
	if err == nil {
		_, err = d.Campaigns.Update(v.ctx, v.Actor, name, func(s *campaigns.Schedule) error {
			s.EraseAfterDays = schedule.EraseAfterDays
			return nil
		})
	}
	return v.finish(err, campaignAddress(name), "Saved.")
}

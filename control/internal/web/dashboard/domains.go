package dashboard

import (
	"encoding/json"
	"net/url"

	"pipit/control/internal/access"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/page"
)

func (d *Dashboard) domainRoutes() {
	d.page("GET /settings", access.Viewer, func(v *visit) error { return v.redirect("/settings/domains", "") })
	d.page("GET /settings/domains", access.Viewer, d.domainsPage)
	d.action("/settings/domains", access.Admin, func(v *visit) error {
		draft := domains.Draft{Name: v.text("name"), CaseInsensitive: v.text("case_insensitive") != ""}
		made, err := d.Domains.Create(v.ctx, v.Actor, draft)
		return v.finish(err, "/settings/domains",
			"Added. Now point "+made.Name+" at your edges; its page has the record.")
	}, d.domainsPage)
	d.page("GET /settings/domains/edit", access.Admin, d.domainPage)
	d.action("/settings/domains/edit", access.Admin, func(v *visit) error {
		_, err := d.Domains.Update(v.ctx, v.Actor, v.Query("name"), func(s *domains.Settings) error {
			r := v.merged(domainForm(s))
			*s = domains.Settings{
				Shared: s.Shared || r.on("shared"), RootURL: r.text("root_url"),
				NotFoundURL: r.text("not_found_url"), CutoverURL: r.text("cutover_url"),
				AppleApps:   json.RawMessage(r.text("apple_app_site_association")),
				AndroidApps: json.RawMessage(r.text("assetlinks")),
				CodeLength:  int(r.count("code_length")),
			}
			return r.err
		})
		return v.finish(err, v.With("/settings/domains/edit"), "Saved.")
	}, d.domainPage)
	d.action("/settings/domains/retry", access.Admin, func(v *visit) error {
		_, err := d.Domains.RetryCertificate(v.ctx, v.Actor, v.Query("name"))
		return v.finish(err, v.With("/settings/domains/edit"), "The next try is as soon as the authority allows.")
	}, d.domainPage)
	d.action("/settings/domains/delete", access.Admin, func(v *visit) error {
		err := d.Offboarding.RemoveDomain(v.ctx, v.Actor, v.Query("name"))
		return v.finish(err, "/settings/domains", "The domain is removed.")
	}, d.domainPage)
}

func (d *Dashboard) domainsPage(v *visit) error {
	all, err := d.Domains.List(v.ctx, v.Actor)
	return v.show(err, "domains", "Domains", all)
}

type domainPage struct {
	domains.View
	Sent    page.Of[domains.Sent]
	Unknown []domains.UnknownCode
	Next    links.NextCodes
}

func (d *Dashboard) domainPage(v *visit) (err error) {
	var p domainPage
	p.View, err = d.Domains.Inspect(v.ctx, v.Actor, v.Query("name"))
	if err == nil {
		p.Next, err = d.Links.NextCodes(v.ctx, v.Actor, p.Name)
	}
	if err == nil && p.Managed {
		p.Sent, err = d.Domains.ListSent(v.ctx, v.Actor, p.Name, v.paging())
	}
	if err == nil && p.Managed {
		p.Unknown, err = d.Domains.ListUnknown(v.ctx, v.Actor, p.Name)
	}
	v.offerEdit("root_url", domainForm(&p.Settings))
	return v.show(err, "domain", p.Name, p)
}

func domainForm(s *domains.Settings) url.Values {
	return url.Values{
		"root_url": {s.RootURL}, "not_found_url": {s.NotFoundURL}, "cutover_url": {s.CutoverURL},
		"apple_app_site_association": {string(s.AppleApps)}, "assetlinks": {string(s.AndroidApps)},
		"code_length": {countText(int64(s.CodeLength))},
	}
}

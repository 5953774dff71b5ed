package dashboard

import (
	"cmp"
	"net/url"

	"pipit/control/internal/access"
	"pipit/control/internal/apps"
)

func (d *Dashboard) appRoutes() {
	d.page("GET /links/app", access.Viewer, d.appPage)
	d.action("/links/app", access.Editor, func(v *visit) error {
		_, err := d.apps().Update(v.ctx, v.Actor, v.ref(), func(routing *apps.Routing) error {
			r := v.merged(appForm(routing))
			routing.IOS = apps.Platform{AppURL: r.text("ios.app_url"), StoreURL: r.text("ios.store_url")}
			routing.Android = apps.Platform{AppURL: r.text("android.app_url"), StoreURL: r.text("android.store_url")}
			routing.URL = r.text("url")
			return r.err
		})
		return v.finish(err, v.With("/links/app"), "Saved.")
	}, d.appPage)
}

func (d *Dashboard) apps() apps.Service { return apps.Service{Links: d.Links, Domains: d.Domains} }

type appPage struct {
	Link  *link
	Files []apps.FileCheck
}

func (d *Dashboard) appPage(v *visit) error {
	_, shown, linkErr := d.shownLink(v)
	app, err := d.apps().Get(v.ctx, v.Actor, v.ref())
	if err := cmp.Or(linkErr, err); err != nil {
		return err
	}
	v.offerEdit("url", appForm(&app.Routing))
	return v.render("app", "Apps of "+bare(shown.ShortURL), appPage{shown, app.Files})
}

func appForm(r *apps.Routing) url.Values {
	return url.Values{
		"ios.app_url": {r.IOS.AppURL}, "ios.store_url": {r.IOS.StoreURL},
		"android.app_url": {r.Android.AppURL}, "android.store_url": {r.Android.StoreURL}, "url": {r.URL},
	}
}

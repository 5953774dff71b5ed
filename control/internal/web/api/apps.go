package api

import (
	"pipit/control/internal/apps"
)

// These routes are not below /v1/links, where they would hide the codes that end in /app.
func (a *API) appRoutes() {
	service := apps.Service{Links: a.Links, Domains: a.Domains}
	handle(a, viewer("GET /v1/app-links/{code}", "getAppLink",
		"Read a link's way into apps, and check the association files"), at[LinkPath](service.Get))
	patchAt[linkWithBody](a, editor("PATCH /v1/app-links/{code}", "editAppLink",
		"Open the app, else the store, else the web page"), service.Update)
}

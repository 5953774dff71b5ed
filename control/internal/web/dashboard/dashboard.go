package dashboard

import (
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/uploads"
	"pipit/control/internal/web/usecases"
	"pipit/shared/origin"
)

const contentPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; " +
	"frame-ancestors 'none'"

// Options are what the dashboard needs besides the use cases.
type Options struct {
	// URL is --dashboard-url, or empty if the requests have to tell.
	URL     string
	Proxies origin.Proxies
	Uploads *uploads.Store
	OpenAPI *huma.OpenAPI
}

// Dashboard is an http.Handler.
type Dashboard struct {
	usecases.All
	options   Options
	mux       *http.ServeMux
	crossSite *http.CrossOriginProtection
	pages     map[string]func() *template.Template
}

// New returns the dashboard.
func New(useCases usecases.All, options Options) *Dashboard {
	d := &Dashboard{All: useCases, options: options, mux: http.NewServeMux(), pages: parsePages()}
	d.crossSite = http.NewCrossOriginProtection()
	// A proxy may change the Host header, with which an older browser's Origin is compared.
	// An empty URL is refused, and adds nothing.
	_ = d.crossSite.AddTrustedOrigin(strings.TrimRight(options.URL, "/"))
	d.mux.HandleFunc("GET /static/{version}/{name}", serveStatic)
	d.page("GET /{$}", access.Viewer, func(v *visit) error { return v.redirect("/links", "") })
	d.page("/", anyone, func(*visit) error { return problem.NotFound("there is no such page") })
	d.signInRoutes()
	d.joinRoutes()
	d.accountRoutes()
	d.linkRoutes()
	d.editorRoutes()
	d.appRoutes()
	d.analyticsRoutes()
	d.campaignRoutes()
	d.shareRoutes()
	d.recipientRoutes()
	d.rewriteRoutes()
	d.conversionRoutes()
	d.messageRoutes()
	d.printingRoutes()
	d.transferRoutes()
	d.domainRoutes()
	d.memberRoutes()
	d.workspaceRoutes()
	d.webhookRoutes()
	d.erasureRoutes()
	d.tagRoutes()
	d.safetyRoutes()
	d.operationRoutes()
	return d
}

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	d.mux.ServeHTTP(w, r)
}

// address joins a path with pairs of names and values, and leaves out the empty values.
func address(path string, pairs ...string) string { return addressWith(path, url.Values{}, pairs...) }

func addressWith(path string, query url.Values, pairs ...string) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

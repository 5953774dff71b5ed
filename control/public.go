package control

import (
	"cmp"
	"net"
	"net/http"
	"strings"

	"pipit/control/internal/members"
	"pipit/control/internal/postgres"
	"pipit/control/internal/services"
	"pipit/control/internal/web/api"
	"pipit/control/internal/web/dashboard"
	"pipit/control/internal/web/shlink"
	"pipit/control/internal/web/yourls"
)

// public is all that the API's listener serves.
func (p *parts) public() http.Handler {
	routes := api.New(p.Services, p.config.Limits, p.config.EdgeToken, p.registry)
	pages := dashboard.New(p.Services, dashboard.Options{
		URL: p.config.SignIn.DashboardURL, Proxies: p.config.Limits.TrustedProxies, Uploads: &p.uploads, OpenAPI: routes.OpenAPI(),
	})
	// The dashboard has cookies, so no other origin may call it.
	origins := p.config.Limits.CORSOrigins
	own, asShlink, asYOURLS := origins.Allow(routes), origins.Allow(shlink.New(routes)), origins.Allow(yourls.New(routes))
	// Not a ServeMux, which would tidy the slashes and dots of a code.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			r = r.WithContext(postgres.As(r.Context(), postgres.Reads))
		}
		switch path := r.URL.Path; {
		case strings.HasPrefix(path+"/", "/v1/"), strings.HasPrefix(path, "/openapi"):
			own.ServeHTTP(w, r)
		case strings.HasPrefix(path, shlink.Prefix):
			asShlink.ServeHTTP(w, r)
		case path == yourls.Path:
			asYOURLS.ServeHTTP(w, r)
		default:
			pages.ServeHTTP(w, r)
		}
	})
}

// newMembers takes the listener's own address for the dashboard's, unless that is set.
func newMembers(s *services.Services, config *Config) *members.Service {
	signIn, failures := config.SignIn, config.Limits.FailedSignIns
	host, port, _ := net.SplitHostPort(config.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	scheme := "http://"
	if config.APITLSDir != "" {
		scheme = "https://"
	}
	signIn.DashboardURL = cmp.Or(signIn.DashboardURL, scheme+net.JoinHostPort(host, port))
	if config.Limits.PerKey == 0 { // which turns off every limit
		failures = 0
	}
	return members.New(s.DB, s.Limiter, signIn, failures)
}

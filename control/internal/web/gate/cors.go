package gate

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/cors"
)

// Origins lists the sites whose pages may call the API from a browser.
type Origins []string

// check refuses what no browser would send as its Origin, since that would never match.
func (o Origins) check() error {
	for _, origin := range o {
		if origin == "*" {
			continue
		}
		u, err := url.Parse(origin)
		if err != nil || u.Host == "" || !strings.EqualFold(origin, u.Scheme+"://"+u.Host) || strings.Contains(origin, "*") {
			return fmt.Errorf("--api-cors-origins: %q is not * or an origin such as https://app.example.com, with no path",
				origin)
		}
		if u.Scheme == "https" && u.Port() == "443" || u.Scheme == "http" && u.Port() == "80" {
			return fmt.Errorf("--api-cors-origins: %q has its scheme's own port, which browsers leave out", origin)
		}
	}
	return nil
}

// Allow lets the origins' pages call next with a key. It never allows cookies.
func (o Origins) Allow(next http.Handler) http.Handler {
	if len(o) == 0 { // which the library would take for all
		return next
	}
	return cors.New(cors.Options{
		AllowedOrigins: o,
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowedHeaders: []string{
			"Authorization", "Content-Type", "Idempotency-Key", "If-Match", "X-Api-Key", "X-Requested-With",
		},
		ExposedHeaders: []string{"RateLimit", "RateLimit-Policy", "Retry-After", "ETag"},
		MaxAge:         600,
	}).Handler(next)
}

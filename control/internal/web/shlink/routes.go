package shlink

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/web/gate"
)

type handler func(*call, context.Context) (reply, error)

type route struct {
	method, path string // a * in the path may span slashes, as a code does
	id           string
	need         gate.Need // the zero one needs no key
	answer       handler
}

// oneStep reports that the key is in the query, and that the answer may be text.
func (to *route) oneStep() bool { return to.id == "shortenUrl" }

// The last two are closed to every key with limits.
var (
	listingDomains = gate.Need{Role: access.Viewer, Use: access.AnyAction.Whole()}
	editingAll     = gate.Need{Role: access.Editor, Use: access.EditLinks.Whole()}
	viewer         = gate.Need{Role: access.Viewer}
	admin          = gate.Need{Role: access.Admin}
)

// routes are tried in order. A path belongs to the first pattern that it fits, whatever the method.
var routes = []route{
	{"GET", "health", "health", gate.Need{}, (*call).health},
	{"GET", "short-urls", "listShortUrls", gate.ReadingAll, withJSON((*call).listLinks)},
	{"POST", "short-urls", "createShortUrl", gate.Creating, withJSON((*call).createLink)},
	{"GET", "short-urls/shorten", "shortenUrl", gate.Creating, (*call).shorten},
	{"GET", "short-urls/*/redirect-rules", "listRedirectRules", gate.Reading, withJSON((*call).listRules)},
	{"POST", "short-urls/*/redirect-rules", "setRedirectRules", gate.Editing, withJSON((*call).setRules)},
	{"GET", "short-urls/*/visits", "getShortUrlVisits", gate.Counting, withJSON((*call).linkVisits)},
	lacking("DELETE", "short-urls/*/visits", "Pipit does not delete visits"),
	{"GET", "short-urls/*", "getShortUrl", gate.Reading, withJSON((*call).getLink)},
	{"PATCH", "short-urls/*", "editShortUrl", gate.Editing, withJSON((*call).editLink)},
	{"DELETE", "short-urls/*", "deleteShortUrl", gate.Editing, (*call).deleteLink},
	{"GET", "visits", "getGlobalVisits", gate.CountingAll, withJSON((*call).overview)},
	{"GET", "visits/non-orphan", "getNonOrphanVisits", gate.CountingAll, withJSON((*call).allVisits)},
	lacking("GET", "visits/orphan", "Pipit counts orphan visits, and keeps no list of them"),
	lacking("DELETE", "visits/orphan", "Pipit does not delete visits"),
	{"GET", "tags", "listTags", gate.ReadingAll, withJSON((*call).listTags)},
	{"PUT", "tags", "renameTag", editingAll, (*call).renameTag},
	{"DELETE", "tags", "deleteTags", editingAll, (*call).deleteTags},
	{"GET", "tags/stats", "tagsWithStats", gate.CountingAll, withJSON((*call).tagStats)},
	{"GET", "tags/*/visits", "getTagVisits", gate.CountingAll, withJSON((*call).tagVisits)},
	{"GET", "domains", "listDomains", listingDomains, withJSON((*call).listDomains)},
	{"PATCH", "domains/redirects", "setDomainRedirects", admin, withJSON((*call).setRedirects)},
	{"GET", "domains/*/visits", "getDomainVisits", gate.CountingAll, withJSON((*call).domainVisits)},
	{"GET", "mercure-info", "mercureInfo", viewer,
		refuse(newFailure(http.StatusNotImplemented, "Pipit has no Mercure hub").
			of("mercure-not-configured", "Mercure integration not configured"))},
}

func refuse(f *failure) handler {
	return func(*call, context.Context) (reply, error) { return reply{}, f }
}

func withJSON[Body any](answer func(*call, context.Context) (Body, error)) handler {
	return func(c *call, ctx context.Context) (reply, error) {
		body, err := answer(c, ctx)
		return asJSON(http.StatusOK, "application/json", body), err
	}
}

// lacking is a route of Shlink's for which Pipit has no use case.
func lacking(method, path, why string) route {
	return route{method, path, "unsupported", viewer, refuse(newFailure(http.StatusNotImplemented, why))}
}

// The three versions are one API, as in Shlink. Only health may go without one.
var versioned = regexp.MustCompile(`^` + Prefix + `(?:v[123]/(.+)|(health))$`)

func (c *call) findRoute() (*route, *failure) {
	var pattern string
	var allowed []string
	if parts := versioned.FindStringSubmatch(c.r.URL.EscapedPath()); parts != nil {
		for i := range routes {
			to := &routes[i]
			name, ok := to.match(parts[1] + parts[2])
			if !ok || pattern != "" && to.path != pattern {
				continue
			}
			if to.method == c.r.Method {
				c.name = name
				return to, nil
			}
			pattern, allowed = to.path, append(allowed, to.method)
		}
	}
	if allowed == nil {
		return nil, newFailure(http.StatusNotFound, "Shlink's API has no such route").of("not-found", "Not found")
	}
	methods := strings.Join(allowed, ", ")
	c.w.Header().Set("Allow", methods)
	return nil, newFailure(http.StatusMethodNotAllowed, "this route takes "+methods)
}

// match takes a path that is still escaped, so that the code a%2Fvisits names no route.
func (to *route) match(path string) (name string, ok bool) {
	before, after, named := strings.Cut(to.path, "*")
	if !named {
		return "", path == to.path
	}
	name, starts := strings.CutPrefix(path, before)
	name, ends := strings.CutSuffix(name, after)
	name, err := url.PathUnescape(name)
	return name, starts && ends && name != "" && err == nil
}

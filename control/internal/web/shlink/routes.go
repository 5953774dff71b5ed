package shlink

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"pipit/control/internal/access"
)

type handler func(*call, context.Context) (reply, error)

type route struct {
	method, path string // a * in the path may span slashes, as a code does
	id           string
	role         access.Role // none needs no key
	answer       handler
	creates      bool
	oneStep      bool // the key is in the query, and the answer may be text
}

// routes are tried in order. A path belongs to the first pattern that it fits, whatever the method.
var routes = []route{
	{method: "GET", path: "health", id: "health", answer: (*call).health},
	{method: "GET", path: "short-urls", id: "listShortUrls", role: access.Viewer, answer: withJSON((*call).listLinks)},
	{method: "POST", path: "short-urls", id: "createShortUrl", role: access.Editor, answer: withJSON((*call).createLink), creates: true},
	{method: "GET", path: "short-urls/shorten", id: "shortenUrl", role: access.Editor, answer: (*call).shorten, creates: true, oneStep: true},
	{method: "GET", path: "short-urls/*/redirect-rules", id: "listRedirectRules", role: access.Viewer, answer: withJSON((*call).listRules)},
	{method: "POST", path: "short-urls/*/redirect-rules", id: "setRedirectRules", role: access.Editor, answer: withJSON((*call).setRules)},
	{method: "GET", path: "short-urls/*/visits", id: "getShortUrlVisits", role: access.Viewer, answer: withJSON((*call).linkVisits)},
	lacking("DELETE", "short-urls/*/visits", "Pipit does not delete visits"),
	{method: "GET", path: "short-urls/*", id: "getShortUrl", role: access.Viewer, answer: withJSON((*call).getLink)},
	{method: "PATCH", path: "short-urls/*", id: "editShortUrl", role: access.Editor, answer: withJSON((*call).editLink)},
	{method: "DELETE", path: "short-urls/*", id: "deleteShortUrl", role: access.Editor, answer: (*call).deleteLink},
	{method: "GET", path: "visits", id: "getGlobalVisits", role: access.Viewer, answer: withJSON((*call).overview)},
	{method: "GET", path: "visits/non-orphan", id: "getNonOrphanVisits", role: access.Viewer, answer: withJSON((*call).allVisits)},
	lacking("GET", "visits/orphan", "Pipit counts orphan visits, and keeps no list of them"),
	lacking("DELETE", "visits/orphan", "Pipit does not delete visits"),
	{method: "GET", path: "tags", id: "listTags", role: access.Viewer, answer: withJSON((*call).listTags)},
	lacking("PUT", "tags", "Pipit does not rename a tag; edit the tags of its links"),
	lacking("DELETE", "tags", "Pipit does not delete a tag; edit the tags of its links"),
	{method: "GET", path: "tags/stats", id: "tagsWithStats", role: access.Viewer, answer: withJSON((*call).tagStats)},
	{method: "GET", path: "tags/*/visits", id: "getTagVisits", role: access.Viewer, answer: withJSON((*call).tagVisits)},
	{method: "GET", path: "domains", id: "listDomains", role: access.Viewer, answer: withJSON((*call).listDomains)},
	{method: "PATCH", path: "domains/redirects", id: "setDomainRedirects", role: access.Admin, answer: withJSON((*call).setRedirects)},
	{method: "GET", path: "domains/*/visits", id: "getDomainVisits", role: access.Viewer, answer: withJSON((*call).domainVisits)},
	{method: "GET", path: "mercure-info", id: "mercureInfo", role: access.Viewer, answer: func(*call, context.Context) (reply, error) {
		return reply{}, newFailure(http.StatusNotImplemented, "Pipit has no Mercure hub").of("mercure-not-configured", "Mercure integration not configured")
	}},
}

func withJSON[Body any](answer func(*call, context.Context) (Body, error)) handler {
	return func(c *call, ctx context.Context) (reply, error) {
		body, err := answer(c, ctx)
		return asJSON(http.StatusOK, "application/json", body), err
	}
}

// lacking is a route of Shlink's for which Pipit has no use case.
func lacking(method, path, why string) route {
	return route{method: method, path: path, id: "unsupported", role: access.Viewer, answer: func(*call, context.Context) (reply, error) {
		return reply{}, newFailure(http.StatusNotImplemented, why)
	}}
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

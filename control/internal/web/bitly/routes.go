package bitly

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"pipit/control/internal/web/gate"
)

type handler func(*call, context.Context) (reply, error)

type route struct {
	pattern, id string // a * in the pattern may span slashes, as a bitlink does
	need        gate.Need
	answer      handler
}

// routes are tried in order.
var routes = []route{
	{"POST shorten", "createBitlink", gate.Creating, (*call).create},
	{"POST bitlinks", "createFullBitlink", gate.Creating, (*call).create},
	{"POST expand", "expandBitlink", gate.Reading, withJSON((*call).expand)},
	{"GET bitlinks/*/clicks", "getClicks", gate.Counting, withJSON((*call).clicks)},
	{"GET bitlinks/*/clicks/summary", "getClicksSummary", gate.Counting, withJSON((*call).summary)},
	{"GET bitlinks/*/countries", "getCountries", gate.Counting, facet("countries", "country")},
	{"GET bitlinks/*/referrers", "getReferrers", gate.Counting, facet("referrers", "referrer")},
	{"GET bitlinks/*/referring_domains", "getReferringDomains", gate.Counting, facet("referring_domains", "referrer")},
	lacking("GET bitlinks/*/cities"), lacking("GET bitlinks/*/devices"), lacking("GET bitlinks/*/referrers_by_domains"),
	lacking("GET bitlinks/*/referrer_name"), lacking("GET bitlinks/*/engagements"),
	lacking("GET bitlinks/*/engagements/summary"),
	{"GET bitlinks/*/qr", "getBitlinkQR", gate.Reading, withJSON((*call).bitlinkQR)},
	lacking("POST bitlinks/*/qr"), lacking("PATCH bitlinks/*/qr"),
	{"GET bitlinks/*", "getBitlink", gate.Reading, withJSON((*call).get)},
	{"PATCH bitlinks/*", "updateBitlink", gate.Editing, withJSON((*call).update)},
	{"DELETE bitlinks/*", "deleteBitlink", gate.Editing, withJSON((*call).remove)},

	{"POST custom_bitlinks", "addCustomBitlink", gate.Creating, withJSON((*call).addCustom)},
	{"GET custom_bitlinks/*/clicks", "getClicks", gate.Counting, withJSON((*call).clicks)},
	lacking("GET custom_bitlinks/*/clicks_by_destination"),
	{"GET custom_bitlinks/*", "getCustomBitlink", gate.Reading, withJSON((*call).getCustom)},
	{"PATCH custom_bitlinks/*", "updateCustomBitlink", gate.Editing, withJSON((*call).moveCustom)},

	{"POST qr-codes", "createQRCode", gate.Reading, (*call).createQR},
	{"GET qr-codes/*/image", "getQRCodeImage", gate.Reading, (*call).qrImage},

	{"GET user", "getUser", gate.AnyKey, withJSON((*call).user)},
	{"GET bsds", "getBSDs", gate.AnyKey, withJSON((*call).bsds)},
	{"GET groups", "getGroups", gate.AnyKey, withJSON((*call).groups)},
	{"GET groups/*/bitlinks", "getBitlinksByGroup", gate.Reading, withJSON((*call).list)},
	{"GET groups/*/tags", "getGroupTags", gate.ReadingAll, withJSON((*call).tags)},
	lacking("GET groups/*/*"),
	{"GET groups/*", "getGroup", gate.AnyKey, withJSON((*call).group)},
}

func withJSON[Body any](answer func(*call, context.Context) (Body, error)) handler {
	return func(c *call, ctx context.Context) (reply, error) {
		body, err := answer(c, ctx)
		return asJSON(http.StatusOK, body), err
	}
}

// lacking is for a route of Bitly's that a later pattern would take for a name.
func lacking(pattern string) route {
	return route{pattern, "unsupported", gate.AnyKey, func(*call, context.Context) (reply, error) {
		return reply{}, unsupported("this route of Bitly's")
	}}
}

// findRoute matches the path while it is still escaped, so that the code a%2Fclicks names no route.
func (c *call) findRoute() route {
	request := c.r.Method + " " + strings.TrimSuffix(strings.TrimPrefix(c.r.URL.EscapedPath(), Prefix), "/")
	for _, to := range routes {
		before, after, named := strings.Cut(to.pattern, "*")
		name, starts := strings.CutPrefix(request, before)
		name, ends := strings.CutSuffix(name, after)
		if after == "/*" {
			ends = strings.Contains(name, "/")
		}
		name, err := url.PathUnescape(name)
		if starts && ends && err == nil && named == (name != "") {
			c.name = name
			return to
		}
	}
	return lacking("")
}

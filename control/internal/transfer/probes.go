package transfer

import (
	"fmt"
	"slices"
	"strings"

	"pipit/control/internal/links"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// probe is one request by which a link is verified.
type probe struct {
	about       string // how it differs from the plain request, to stand before the answer in a report
	code, query string
	// With a country, the edge follows the link's rules, which should lead to url.
	country, userAgent, url string
}

// noCountry is the code that ISO 3166 leaves unassigned.
const noCountry = "ZZ"

var devices = []struct{ name, userAgent string }{
	{"a PC", "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0.0.0 Safari/537.36"},
	{"an iPhone", "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Version/17.5 Mobile/15E148 Safari/604.1"},
	{"Android", "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 Chrome/126.0.0.0 Mobile Safari/537.36"},
}

// probes lists the plain request, and one for each further thing that the file says of the link.
func probes(link *links.Draft, ignoresCase bool) []probe {
	all := []probe{{code: link.Code}}
	if link.ForwardQuery {
		all = append(all, probe{about: "with a query, ", code: link.Code, query: "pipit_verify=1"})
	}
	other := strings.ToUpper(link.Code)
	if other == link.Code {
		other = linkkey.Fold(link.Code, true)
	}
	if ignoresCase && other != link.Code {
		all = append(all, probe{about: "as /" + other + ", ", code: other})
	}
	return append(all, ruleProbes(link)...)
}

// ruleProbes poses as each device, and as a PC in each country that the rules name. It leaves out the visitors whose
// way depends on the time or on chance, and those who are blocked.
func ruleProbes(link *links.Draft) (all []probe) {
	timed := slices.ContainsFunc(link.Rules, func(rule behaviour.Rule) bool { return rule.Time != nil })
	if len(link.Rules) == 0 || timed {
		return nil
	}
	router, err := behaviour.Compile(link.Rules)
	if err != nil { // the import has refused the link, which the plain request shows
		return nil
	}
	add := func(who, country, userAgent string) {
		visitor := behaviour.Visitor{Country: []byte(country), UserAgent: []byte(userAgent)}
		outcome := router.Route(&visitor, 0)
		if outcome != nil && link.Rules[outcome.Rule].URL != "" {
			all = append(all, probe{
				about: fmt.Sprintf("for %s, ", who), code: link.Code,
				country: country, userAgent: userAgent, url: outcome.URL,
			})
		}
	}
	for _, device := range devices {
		add(device.name, noCountry, device.userAgent)
	}
	for _, rule := range link.Rules {
		for _, country := range rule.Country {
			add("a visitor in "+country, strings.ToUpper(country), devices[0].userAgent)
		}
	}
	return all
}

package layout

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pipit/control/internal/links"
	"pipit/control/internal/transfer/table"
	"pipit/shared/behaviour"
)

// routing gives a link the rules and options that its source had. Devices come before countries, as in Dub and Sink.
func (r *rowReader) routing(link *links.Draft) {
	add := func(f field, rule behaviour.Rule) {
		rule.URL = r.address(f)
		if rule.URL != "" {
			link.Rules = append(link.Rules, rule)
		}
	}
	add(fieldIOS, behaviour.Rule{OS: []string{"ios"}})
	add(fieldAndroid, behaviour.Rule{OS: []string{"android"}})
	add(fieldDesktop, behaviour.Rule{Device: []string{"desktop"}})
	link.Rules = append(link.Rules, r.countryRules()...)
	if link.ExpiresAt != nil || link.MaxClicks > 0 {
		link.FallbackURL = r.address(fieldFallback)
	}
	link.ForwardQuery = r.flag(fieldForwardQuery, r.peer.forwards) && !r.flag(fieldSkipQuery, false)
	for column, role := range r.roles {
		if role == roleMayRoute && isSet(r.row.Cell(column)) {
			r.leftOut(column)
		}
	}
}

// address returns a cell's URL. A column named "iOS" can as well count clicks.
func (r *rowReader) address(f field) string {
	text := r.text(f)
	_, notCount := table.ParseCount(text)
	if table.Missing(text) || notCount == nil || !strings.ContainsAny(text, ":/.") {
		return ""
	}
	return text
}

// countryRules reads {"DE": "https://…"}. Countries with one destination share a rule, as a link has few.
func (r *rowReader) countryRules() (rules []behaviour.Rule) {
	text := r.text(fieldCountries)
	if !isSet(text) {
		return nil
	}
	var urls map[string]string
	if json.Unmarshal([]byte(text), &urls) != nil {
		r.leftOut(r.at[fieldCountries])
		return nil
	}
	for _, country := range slices.Sorted(maps.Keys(urls)) {
		url := urls[country]
		same := slices.IndexFunc(rules, func(rule behaviour.Rule) bool { return rule.URL == url })
		if same >= 0 {
			rules[same].Country = append(rules[same].Country, country)
		} else if url != "" {
			rules = append(rules, behaviour.Rule{Country: []string{country}, URL: url})
		}
	}
	return rules
}

func (r *rowReader) leftOut(column int) {
	r.note(fmt.Sprintf("the routing in %q does not carry over; add rules to the link", r.columns.name(column)))
}

func (r *rowReader) flag(f field, unset bool) bool {
	text := r.text(f)
	if table.Missing(text) {
		return unset
	}
	yes, err := table.ParseBool(text)
	r.check(f, err)
	return yes
}

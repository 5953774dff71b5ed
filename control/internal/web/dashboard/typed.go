package dashboard

import (
	"slices"
	"strings"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/behaviour"
)

// asMeant makes the editor's settings of a link, which had those before, what their author meant, or refuses them.
func asMeant(s, before *links.Settings) error {
	if !slices.Equal(s.Tags, before.Tags) {
		s.Tags = rejoined(s.Tags, before.Tags)
	}
	if newlyPast(s.ExpiresAt, before.ExpiresAt) {
		return problem.Invalid("expires_at", "is in the past; to end the link now, tick “Disabled”")
	}
	var ends []*time.Time
	for _, rule := range before.Rules {
		ends = append(ends, endOf(rule))
	}
	for i, rule := range s.Rules {
		if newlyPast(endOf(rule), ends...) {
			return problem.Invalid(ruleName(i)+".time.until", "is in the past, so the rule would never apply")
		}
	}
	return nil
}

func endOf(rule behaviour.Rule) *time.Time {
	if rule.Time == nil {
		return nil
	}
	return rule.Time.Until
}

// newlyPast reports a time that has passed, and that is none of the stored ones to the minute, as a form shows them.
func newlyPast(t *time.Time, stored ...*time.Time) bool {
	return t != nil && t.Before(time.Now()) && !slices.ContainsFunc(stored, func(old *time.Time) bool {
		return old != nil && (old.Equal(*t) || momentText(old, t.Location()) == momentText(t, t.Location()))
	})
}

// rejoined puts together the stored tags that hold a comma, at which the form has split them.
func rejoined(typed, stored []string) []string {
	for _, tag := range stored {
		parts := splitList(tag)
		for at := 0; strings.Contains(tag, ",") && len(parts) > 0 && at+len(parts) <= len(typed); at++ {
			if slices.Equal(typed[at:at+len(parts)], parts) {
				typed = slices.Concat(typed[:at], []string{tag}, typed[at+len(parts):])
				break
			}
		}
	}
	return typed
}

// countries reads a list of countries in the codes that analytics shows.
func (r *reader) countries(name string) (codes []string) {
	for _, typed := range r.list(name) {
		codes = append(codes, behaviour.CountryCode(typed))
	}
	return codes
}

// EdgesLackCountries reports whether some edge cannot tell where a visitor is.
func (v *visit) EdgesLackCountries() (bool, error) { return v.d.Operations.EdgesLackCountries(v.ctx) }

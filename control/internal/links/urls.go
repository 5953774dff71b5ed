package links

import (
	"fmt"
	"slices"
	"strings"

	"pipit/control/internal/destination"
	"pipit/control/internal/safety"
	"pipit/shared/behaviour"
)

// eachURL visits every destination in the settings.
func (s *Settings) eachURL(visit func(field string, url *string)) {
	visit("url", &s.URL)
	if s.FallbackURL != "" {
		visit("fallback_url", &s.FallbackURL)
	}
	for i := range s.Rules {
		rule := &s.Rules[i]
		if rule.URL != "" {
			visit(fmt.Sprintf("rules[%d].url", i), &rule.URL)
		}
		if rule.FallbackURL != "" {
			visit(fmt.Sprintf("rules[%d].fallback_url", i), &rule.FallbackURL)
		}
		for j := range rule.Split {
			visit(fmt.Sprintf("rules[%d].split[%d].url", i, j), &rule.Split[j].URL)
		}
	}
}

// Destinations returns every URL that a stored link can lead to.
func (l *Link) Destinations() (uses []safety.Use) {
	l.eachURL(func(field string, url *string) {
		if u, err := destination.Parse(*url); err == nil {
			uses = append(uses, safety.Use{Field: field, URL: u})
		}
	})
	return uses
}

// URLs returns the destination, and then those of the fallback and the rules.
func (s *Settings) URLs() (urls []string) {
	s.eachURL(func(_ string, url *string) { urls = append(urls, *url) })
	return urls
}

// Targets returns the distinct URLs that the link leads to while it is live.
func (s *Settings) Targets() (urls []string) {
	s.eachURL(func(field string, url *string) {
		if field != "fallback_url" && !slices.Contains(urls, *url) {
			urls = append(urls, *url)
		}
	})
	return urls
}

// keepFailover carries over from the link before an edit what only health checks may set. A new destination or
// fallback has not been checked, and so ends a failover.
func (l *Link) keepFailover(before *Settings) {
	l.FailedOver = nil
	if !l.Failover || l.FallbackURL != before.FallbackURL {
		return
	}
	for _, url := range before.FailedOver {
		if slices.Contains(l.Targets(), url) {
			l.FailedOver = append(l.FailedOver, url)
		}
	}
}

// Places returns each of the link's URLs by a name that it keeps when rules or variants are moved.
func (s *Settings) Places() map[string]string {
	places := map[string]string{}
	s.eachPlace(func(place string, url *string) { places[place] = *url })
	return places
}

func (s *Settings) eachPlace(visit func(place string, url *string)) {
	ids := map[string]string{}
	for i, rule := range behaviour.WithIDs(s.Rules) {
		ids[fmt.Sprintf("rules[%d]", i)] = fmt.Sprintf("%q", rule.ID)
		for j, variant := range rule.Split {
			ids[fmt.Sprintf("rules[%d].split[%d]", i, j)] = fmt.Sprintf("%q%q", rule.ID, variant.ID)
		}
	}
	s.eachURL(func(field string, url *string) {
		dot := max(0, strings.LastIndexByte(field, '.'))
		if *url != "" { // a deleted link has none of its own
			visit(ids[field[:dot]]+field[dot:], url)
		}
	})
}

// Relocate replaces each of the link's URLs by what move returns, and lists the new ones for the policy's check.
// If the result is not a valid link, nothing changes.
func (l *Link) Relocate(move func(place, url string) string) (moved []safety.Use, err error) {
	next, fresh := *l, map[string]bool{}
	next.Rules = behaviour.Stored(l.Rules) // a copy
	next.eachPlace(func(place string, url *string) {
		if to := move(place, *url); to != *url {
			*url, fresh[to] = to, true
		}
	})
	if len(fresh) == 0 {
		return nil, nil
	}
	uses, err := next.check()
	if err != nil {
		return nil, err
	}
	for _, use := range uses {
		if fresh[use.URL.Location] {
			moved = append(moved, use)
		}
	}
	next.keepFailover(&l.Settings)
	*l = next
	return moved, nil
}

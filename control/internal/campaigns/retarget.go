package campaigns

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pipit/control/internal/destination"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/behaviour"
)

// gap is a place in a new destination for a link's own value. Other braces are text, such as an ad network's macros.
var gap = regexp.MustCompile(`(?i)\{ *(id|external_id|code) *\}`)

// fill returns the destination for a link. It reports false if a value is missing or would lead to another page.
func fill(template, id, code string) (filled string, ok bool) {
	ok = true
	filled = gap.ReplaceAllStringFunc(template, func(name string) string {
		value := id
		if strings.EqualFold(strings.Trim(name, "{ }"), "code") {
			value = code
		}
		ok = ok && value != "" && value != "." && value != ".."
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") // '+' is a space only in some queries
	})
	return filled, ok
}

// checkTarget returns an example of a retarget's destinations. All are on its host, so one check covers them.
func (o *Order) checkTarget() (destination.URL, error) {
	one, _ := fill(o.URL, "a", "a")
	u, err := destination.Parse(one)
	if err != nil {
		return u, problem.Invalid("url", "%v", err)
	}
	if !gap.MatchString(o.URL) {
		o.URL = u.Location
		return u, nil
	}
	another, _ := fill(o.URL, "b", "b")
	other, err := destination.Parse(another)
	if err != nil || other.Host != u.Host || other.Scheme != u.Scheme {
		return u, problem.Invalid("url", "can have {id} and {code} only after the host")
	}
	return u, nil
}

// retarget changes the link's destination unless that is impossible, and returns the kinds of note that it earns.
func (o *Order) retarget(l *links.Link) (notes []string, err error) {
	target, ok := fill(o.URL, l.ExternalID, l.Spelled())
	if !ok {
		return []string{noID}, nil
	}
	var query string
	if o.KeepQuery {
		head, _, _ := strings.Cut(l.URL, "#")
		_, query, _ = strings.Cut(head, "?")
	}
	u, err := destination.Parse(behaviour.AddQuery(target, query))
	switch {
	case err != nil:
		return nil, problem.Invalid("url", "for %s it %v", l.Spelled(), err)
	case l.ForwardPath && u.Host == "":
		return nil, problem.Invalid("url", "has no host, which %s needs to forward paths", l.Spelled())
	case o.KeepQuery && holds(pageOf(l.URL).Path, l.ExternalID) && !holds(u.Location, l.ExternalID):
		return []string{idInPath}, nil
	}
	if strings.Contains(gap.ReplaceAllString(o.URL, ""), "{") {
		notes = append(notes, braces)
	}
	old := pageOf(l.URL)
	l.URL = u.Location
	return append(notes, detours(l, old)...), nil
}

// detours returns the kind of note, if any, for a link that leads some visitors past its new destination.
func detours(l *links.Link, old destination.URL) (notes []string) {
	current := pageOf(l.URL)
	for _, use := range l.Destinations() {
		switch page := pageOf(use.URL.Location); {
		case page == current:
		case page == old:
			return []string{oldPage}
		case !strings.HasSuffix(use.Field, "fallback_url"):
			notes = []string{otherRules}
		}
	}
	return notes
}

// pageOf leaves out what seldom tells two pages apart.
func pageOf(address string) destination.URL {
	u, _ := destination.Parse(address) // it has been checked
	return destination.URL{Host: u.Host, Port: u.Port, Path: strings.TrimSuffix(u.Path, "/")}
}

// holds reports whether a part of a URL has an ID, and not just a longer word or number that contains it.
func holds(text, id string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	have, want := words(behaviour.Decode([]byte(text))), words(id)
	for i := 0; len(want) > 0 && i+len(want) <= len(have); i++ {
		if slices.Equal(have[i:i+len(want)], want) {
			return true
		}
	}
	return false
}

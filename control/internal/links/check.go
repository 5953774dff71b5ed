package links

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/destination"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

const (
	maxTags     = 50
	maxRules    = 50
	maxVariants = 20
	maxCount    = 1_000_000_000_000
	// maxSettingsBytes keeps an exported link within the limit on a row.
	maxSettingsBytes = 60 << 10
)

// check puts the link's settings in their stored form, and returns its destinations.
func (l *Link) check() (uses []safety.Use, err error) {
	if err := cmp.Or(l.checkLabels(), l.checkNumbers(), l.checkTimes(), l.checkRules(), l.checkPreview()); err != nil {
		return nil, err
	}
	l.eachURL(func(field string, url *string) {
		if err != nil || l.Deleted && field == "url" {
			return
		}
		u, parseErr := destination.Parse(*url)
		switch {
		case parseErr != nil:
			err = problem.Invalid(field, "%v", parseErr)
		case l.ForwardPath && !strings.HasSuffix(field, "fallback_url") && u.Host == "":
			err = problem.Invalid("forward_path", "needs a destination with a host, and %s has none", field)
		}
		*url, uses = u.Location, append(uses, safety.Use{Field: field, URL: u})
	})
	return uses, cmp.Or(err, l.CheckTracking(), l.checkSize(), l.checkFallbacks(), l.checkTogether())
}

func (l *Link) checkSize() error {
	if len(l.Rules) == 0 {
		return nil
	}
	stored := l.Settings
	stored.Rules = behaviour.Stored(l.Rules)
	if len(mustJSON(&stored)) > maxSettingsBytes {
		return problem.Invalid("rules", "make the link larger than the limit of 60 KiB")
	}
	return nil
}

func (l *Link) checkLabels() error {
	if len(l.Tags) > maxTags {
		return problem.Invalid("tags", "has %d tags; the limit is %d", len(l.Tags), maxTags)
	}
	var tags []string
	for _, tag := range l.Tags {
		if problem.CheckName("tags", tag) != nil {
			return cmp.Or(problem.CheckText("tags", tag, 100), problem.Invalid("tags", "has an empty tag"))
		}
		tag = strings.TrimSpace(tag)
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	l.Tags, l.Campaign = tags, strings.TrimSpace(l.Campaign)
	// Titles from other services can have line breaks.
	return cmp.Or(problem.CheckText("title", titleSpaces.Replace(l.Title), 1000),
		problem.CheckText("campaign", l.Campaign, 100), problem.CheckText("external_id", l.ExternalID, 255))
}

var titleSpaces = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

func (l *Link) checkNumbers() error {
	switch l.RedirectStatus {
	case http.StatusFound:
		l.RedirectStatus = 0
	case 0, http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
	default:
		return problem.Invalid("redirect_status", "must be 301, 302, 307 or 308, not %d", l.RedirectStatus)
	}
	if r := l.RateLimit; r != nil {
		r.Seconds = cmp.Or(r.Seconds, 1)
		if err := cmp.Or(problem.CheckRange("rate_limit.requests", r.Requests, 1, 1e9),
			problem.CheckRange("rate_limit.seconds", r.Seconds, 1, 86400)); err != nil {
			return err
		}
	}
	if l.MaxClicks != 0 {
		return problem.CheckRange("max_clicks", l.MaxClicks, 1, maxCount)
	}
	return nil
}

// checkTime puts a time in the form in which it comes back from the database.
func checkTime(field string, t **time.Time) error {
	if *t == nil {
		return nil
	}
	*t = new((*t).UTC().Truncate(time.Microsecond))
	if year := (*t).Year(); year < 1970 || year > 9999 {
		return problem.Invalid(field, "must be in the years 1970 to 9999")
	}
	return nil
}

func (l *Link) checkTimes() error {
	if err := cmp.Or(checkTime("starts_at", &l.StartsAt), checkTime("expires_at", &l.ExpiresAt)); err != nil {
		return err
	}
	if l.StartsAt != nil && l.Expired(*l.StartsAt) {
		return problem.Invalid("expires_at", "must be after starts_at")
	}
	return nil
}

func (l *Link) checkRules() error {
	if len(l.Rules) == 0 {
		l.Rules = nil
		return nil
	}
	if len(l.Rules) > maxRules {
		return problem.Invalid("rules", "has %d rules; the limit is %d", len(l.Rules), maxRules)
	}
	for i, rule := range l.Rules {
		at := fmt.Sprintf("rules[%d]", i)
		err := cmp.Or(problem.CheckText(at+".name", rule.Name, 60), problem.CheckText(at+".id", rule.ID, 60))
		if len(rule.Split) > maxVariants || len(rule.Query) > 10 {
			err = problem.Invalid(at, "can have up to %d variants and 10 query parameters", maxVariants)
		}
		for name, value := range rule.Query {
			err = cmp.Or(err, problem.CheckText(at+".query", name+value, 500))
		}
		for j, v := range rule.Split {
			at := fmt.Sprintf("%s.split[%d]", at, j)
			err = cmp.Or(err, problem.CheckText(at+".name", v.Name, 60), problem.CheckText(at+".id", v.ID, 60),
				problem.CheckRange(at+".weight", int64(cmp.Or(v.Weight, 1)), 1, 1e6))
		}
		if err != nil {
			return err
		}
	}
	_, err := behaviour.Compile(l.Rules)
	if wrong, ok := errors.AsType[*behaviour.RuleError](err); ok {
		return problem.Invalid(wrong.Field, "%s", wrong.Reason)
	}
	return err
}

const maxImageURL = 2000

// checkPreview puts the card in its stored form. An empty one is none.
func (l *Link) checkPreview() error {
	if l.Preview == nil {
		return nil
	}
	oneLine := func(text string) string { return strings.TrimSpace(titleSpaces.Replace(text)) }
	card := behaviour.Card{
		Title: oneLine(l.Preview.Title), Description: oneLine(l.Preview.Description), Image: oneLine(l.Preview.Image),
	}
	if card == (behaviour.Card{}) {
		l.Preview = nil
		return nil
	}
	l.Preview = &card
	if card.Image != "" {
		image, err := destination.Parse(card.Image)
		if err != nil {
			return problem.Invalid("preview.image", "%v", err)
		}
		if !image.Web() {
			return problem.Invalid("preview.image", "must be an http or https URL")
		}
		card.Image = image.Location
	}
	return cmp.Or(problem.CheckText("preview.title", card.Title, 200),
		problem.CheckText("preview.description", card.Description, 500),
		problem.CheckText("preview.image", card.Image, maxImageURL))
}

// checkFallbacks refuses a fallback that could never be used, or that is missing. The URLs have been checked.
func (l *Link) checkFallbacks() error {
	if l.Failover && l.FallbackURL == "" {
		return problem.Invalid("failover", "needs a fallback_url to send visitors to")
	}
	for i, rule := range l.Rules {
		switch field := fmt.Sprintf("rules[%d].fallback_url", i); {
		case rule.FallbackURL == "":
		case !behaviour.OpensApp(rule.URL):
			return problem.Invalid(field,
				"works only where the rule leads to an app's own scheme, such as shop://item/1")
		case behaviour.OpensApp(rule.FallbackURL):
			return problem.Invalid(field,
				"must be a store's or a web page's address, since it is for those with no app")
		}
	}
	return nil
}

// checkTogether refuses settings that contradict each other.
func (l *Link) checkTogether() error {
	if l.ForwardPath && strings.Count(l.Code, "/") > linkkey.MaxForwardingSlashes {
		return problem.Invalid("forward_path", "works for codes with up to %d slashes", linkkey.MaxForwardingSlashes)
	}
	if l.ConfirmSuspects && l.MaxClicks == 0 {
		return problem.Invalid("confirm_suspects", "needs max_clicks, since a scanner can use up only a limited link")
	}
	if !l.Permanent() {
		return nil
	}
	for _, other := range []struct {
		field string
		set   bool
	}{
		{"expires_at", l.ExpiresAt != nil}, {"max_clicks", l.MaxClicks > 0}, {"password", l.PasswordHash != ""},
		{"rules", len(l.Rules) > 0}, {"rate_limit", l.RateLimit != nil}, {"confirm_page", l.ConfirmPage},
		{"failover", l.Failover},
	} {
		if other.set {
			return problem.Invalid("redirect_status", "%d is permanent, so browsers would skip %s; use 302 or 307",
				l.RedirectStatus, other.field)
		}
	}
	return nil
}

// checkCode refuses a custom code that could not be reached, or that the edge answers itself.
func checkCode(code string) error {
	if err := linkkey.CheckCode(code); err != nil {
		return problem.Invalid("code", "%v", err)
	}
	switch first, _, _ := strings.Cut(strings.ToLower(code), "/"); first {
	case "robots.txt", "favicon.ico", ".well-known", "apple-app-site-association":
		return problem.Invalid("code", "%s is reserved: the edge serves it itself", first)
	}
	return nil
}

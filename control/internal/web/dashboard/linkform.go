package dashboard

import (
	"cmp"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"pipit/control/internal/links"
	"pipit/shared/behaviour"
)

// settingsForm and reader.settings are each other's inverse, as far as a form can hold the settings.
func settingsForm(s *links.Settings, zone *time.Location) url.Values {
	card := cmp.Or(s.Preview, &behaviour.Card{})
	form := url.Values{
		"url": {s.URL}, "title": {s.Title}, "tags": {strings.Join(s.Tags, ", ")}, "campaign": {s.Campaign},
		"external_id": {s.ExternalID}, "disabled": {checkText(s.Disabled)}, "max_clicks": {countText(s.MaxClicks)},
		"starts_at": {momentText(s.StartsAt, zone)}, "expires_at": {momentText(s.ExpiresAt, zone)},
		"fallback_url": {s.FallbackURL}, "confirm_page": {confirmChoice(&s.Options)},
		"redirect_status": {strconv.Itoa(s.Status())},
		"forward_query":   {checkText(s.ForwardQuery)}, "forward_path": {checkText(s.ForwardPath)},
		"track_conversions": {checkText(s.TrackConversions)}, "failover": {checkText(s.Failover)},
		"preview.title": {card.Title}, "preview.description": {card.Description}, "preview.image": {card.Image},
	}
	if s.RateLimit != nil {
		form.Set("rate_limit.requests", countText(s.RateLimit.Requests))
		form.Set("rate_limit.seconds", countText(s.RateLimit.Seconds))
	}
	for i, rule := range behaviour.WithIDs(s.Rules) {
		writeRule(form, ruleName(i), &rule, zone)
	}
	return form
}

// The choices of whom to ask for a button press. No choice means nobody, or for a new one-time link everyone.
const askAll, askSuspects = "on", "suspects"

func confirmChoice(o *behaviour.Options) string {
	switch {
	case o.ConfirmPage:
		return askAll
	case o.ConfirmSuspects:
		return askSuspects
	}
	return ""
}

func (r *reader) settings() links.Settings {
	s := links.Settings{URL: r.text("url"), Title: r.text("title"), Tags: r.list("tags"), Disabled: r.on("disabled")}
	s.Campaign, s.ExternalID = r.text("campaign"), r.text("external_id")
	s.StartsAt, s.ExpiresAt, s.MaxClicks = r.moment("starts_at"), r.moment("expires_at"), r.count("max_clicks")
	s.FallbackURL, s.RedirectStatus = r.text("fallback_url"), int(r.count("redirect_status"))
	s.ConfirmPage, s.ConfirmSuspects = r.text("confirm_page") == askAll, r.text("confirm_page") == askSuspects
	s.ForwardQuery, s.ForwardPath = r.on("forward_query"), r.on("forward_path")
	s.TrackConversions = r.on("track_conversions")
	if requests := r.count("rate_limit.requests"); requests > 0 {
		s.RateLimit = &behaviour.RateLimit{Requests: requests, Seconds: max(1, r.count("rate_limit.seconds"))}
	}
	s.Failover = r.on("failover")
	card := behaviour.Card{
		Title: r.text("preview.title"), Description: r.text("preview.description"), Image: r.text("preview.image"),
	}
	if card != (behaviour.Card{}) {
		s.Preview = &card
	}
	for _, name := range ruleNames(r.form) {
		s.Rules = append(s.Rules, r.rule(name))
	}
	return s
}

// formEdit sets only what was changed in the form, so that what a form
// cannot hold, such as a time's seconds or a comma in a tag, survives other edits.
func formEdit(stored *links.Settings, r *reader) (links.Edit, error) {
	unchanged := &reader{form: settingsForm(stored, r.zone), zone: r.zone}
	shown, wanted := reflect.ValueOf(unchanged.settings()), reflect.ValueOf(r.settings())
	edit := links.Edit{Settings: func(s *links.Settings) error {
		stored := *s
		for _, f := range reflect.VisibleFields(wanted.Type()) {
			before, after := shown.FieldByIndex(f.Index), wanted.FieldByIndex(f.Index)
			if !f.Anonymous && !reflect.DeepEqual(before.Interface(), after.Interface()) {
				reflect.ValueOf(s).Elem().FieldByIndex(f.Index).Set(after)
			}
		}
		if r.text("confirm_page") != unchanged.text("confirm_page") { // one control stands for two settings
			s.ConfirmSuspects = r.text("confirm_page") == askSuspects
		}
		return asMeant(s, &stored)
	}}
	if password := r.form.Get("password"); password != "" || r.on("remove_password") {
		edit.Password = &password
	}
	return edit, r.err
}

package dashboard

import (
	"slices"
	"strings"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/plumbing/problem"
)

// maxChosen is more than a page, since ticks outlast a search.
const maxChosen = 200

// Chosen reports whether a link was ticked in the form that has just failed.
func (v *visit) Chosen(key string) bool { return slices.Contains(v.Form["link"], key) }

// ChosenBeyond returns the ticked links that a list does not show.
func (v *visit) ChosenBeyond(shown []link) []string {
	return slices.DeleteFunc(slices.Clone(v.Form["link"]), func(key string) bool {
		return slices.ContainsFunc(shown, func(l link) bool { return l.Key() == key })
	})
}

func (d *Dashboard) chosenLinks(v *visit) (chosen []link, err error) {
	keys := v.Form["link"]
	if len(keys) == 0 || len(keys) > maxChosen {
		return nil, problem.Invalid("", "tick from 1 to %d links first", maxChosen)
	}
	stored := make([]*links.Link, len(keys))
	for i, key := range keys {
		domain, code, _ := strings.Cut(key, "/")
		stored[i], err = d.Links.Living(v.ctx, v.Actor, links.Ref{Domain: domain, Code: code})
		if problem.Is(err, problem.KindNotFound) {
			v.Form["link"] = slices.Delete(slices.Clone(keys), i, i+1)
			return nil, problem.Invalid("", "%.200s is gone, so nothing was done; it is no longer ticked", key)
		} else if err != nil {
			return nil, err
		}
	}
	views, err := d.Links.Views(v.ctx, stored)
	return linksOf(views), err
}

// manyEdit returns what the form's action does to each link, or nil if it deletes them.
func (v *visit) manyEdit() (func(*links.Settings), error) {
	action, campaign, tags := v.text("action"), v.text("value"), v.reader().list("value")
	switch {
	case strings.HasSuffix(action, "tag") && len(tags) == 0:
		return nil, problem.Invalid("value", "needs the name of a tag")
	case action == "campaign" && campaign == "":
		return nil, problem.Invalid("value", "needs the name of a campaign")
	}
	// The whole text counts too, since the API can make a tag with a comma.
	named := func(tag string) bool {
		same := func(typed string) bool { return strings.EqualFold(tag, typed) }
		return same(v.text("value")) || slices.ContainsFunc(tags, same)
	}
	edit, known := map[string]func(*links.Settings){
		"tag":      func(s *links.Settings) { s.Tags = append(slices.Clip(s.Tags), tags...) },
		"untag":    func(s *links.Settings) { s.Tags = slices.DeleteFunc(slices.Clone(s.Tags), named) },
		"campaign": func(s *links.Settings) { s.Campaign = campaign },
		"leave":    func(s *links.Settings) { s.Campaign = "" },
		"disable":  func(s *links.Settings) { s.Disabled = true },
		"enable":   func(s *links.Settings) { s.Disabled = false },
		"delete":   nil,
	}[action]
	if !known {
		return nil, problem.Invalid("action", "is not one of the actions")
	}
	return edit, nil
}

// changeMany applies one action to the ticked links, and stops at the first that refuses it.
func (d *Dashboard) changeMany(v *visit) error {
	edit, err := v.manyEdit()
	if err != nil {
		return err
	}
	chosen, err := d.chosenLinks(v)
	if err != nil {
		return err
	}
	var count int64
	for _, l := range chosen {
		changed, err := d.changeOne(v, l, edit)
		if err != nil {
			_, field, message := httperr.Public(err)
			return problem.Invalid("", "stopped at %.200s after %s: %s %s",
				l.Key(), counted(count, "link"), field, message)
		}
		if changed {
			count++
		}
	}
	notice := "Changed " + counted(count, "link") + "."
	switch same := int64(len(chosen)) - count; {
	case edit == nil:
		notice = "Deleted " + counted(count, "link") + "."
	case count == 0:
		notice = "Nothing changed: the ticked links were like that already."
	case same > 0:
		notice += " The other " + counted(same, "link") + " needed no change."
	}
	return v.redirect(v.With("/links", "made", "", "on", ""), notice)
}

func (d *Dashboard) changeOne(v *visit, l link, edit func(*links.Settings)) (changed bool, err error) {
	ref := links.Ref{Domain: l.Domain, Code: l.Code}
	if edit == nil {
		return true, d.Links.Delete(v.ctx, v.Actor, ref, v.keepsFallback())
	}
	change := links.Edit{Disables: v.text("action") == "disable", Settings: func(s *links.Settings) error {
		edit(s)
		return nil
	}}
	after, err := d.Links.Edit(v.ctx, v.Actor, ref, change)
	return after.Version != l.Version, err
}

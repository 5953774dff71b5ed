package dashboard

import (
	"slices"
	"strings"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/httperr"
	"pipit/control/internal/plumbing/problem"
)

// Chosen reports whether a link was ticked in the form that has just failed.
func (v *visit) Chosen(key string) bool { return slices.Contains(v.Form["link"], key) }

// changeMany applies one action to the ticked links of a page, and stops at the first that refuses it.
func (d *Dashboard) changeMany(v *visit) error {
	chosen, action, value := v.Form["link"], v.text("action"), v.text("value")
	switch {
	case len(chosen) == 0 || len(chosen) > pageSize:
		return problem.Invalid("", "tick from 1 to %d links first", pageSize)
	case !slices.Contains([]string{"tag", "untag", "campaign", "disable", "enable", "delete"}, action):
		return problem.Invalid("action", "is not one of the actions")
	case value == "" && strings.HasSuffix(action, "tag"):
		return problem.Invalid("value", "needs the name of a tag")
	}
	for done, key := range chosen {
		domain, code, _ := strings.Cut(key, "/")
		if err := d.changeOne(v, links.Ref{Domain: domain, Code: code}, action, value); err != nil {
			_, field, message := httperr.Public(err)
			changed := counted(int64(done), "link")
			return problem.Invalid("", "stopped at %.200s after %s: %s %s", key, changed, field, message)
		}
	}
	verb := map[bool]string{true: "Deleted ", false: "Changed "}[action == "delete"]
	return v.redirect(v.With("/links", "made", "", "on", ""), verb+counted(int64(len(chosen)), "link")+".")
}

func (d *Dashboard) changeOne(v *visit, ref links.Ref, action, value string) error {
	if action == "delete" {
		return d.Links.Delete(v.ctx, v.Actor, ref, true)
	}
	_, err := d.Links.Edit(v.ctx, v.Actor, ref, links.Edit{Settings: func(s *links.Settings) error {
		switch action {
		case "disable", "enable":
			s.Disabled = action == "disable"
		case "campaign":
			s.Campaign = value
		case "tag":
			s.Tags = append(slices.Clip(s.Tags), value)
		case "untag":
			s.Tags = slices.DeleteFunc(slices.Clone(s.Tags), func(tag string) bool { return tag == value })
		}
		return nil
	}})
	return err
}

package dashboard

import (
	"math"
	"net/url"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
)

const generalPath = "/settings/general"

func (d *Dashboard) workspaceRoutes() {
	d.page("GET "+generalPath, access.Viewer, d.generalPage)
	d.action(generalPath, access.Admin, d.saveGeneral, d.generalPage)

	keys := func(v *visit) error { return d.keysPage(v, nil) }
	d.page("GET /settings/keys", access.Admin, keys)
	d.action("/settings/keys", access.Admin, d.createKey, keys)
	d.action("/settings/keys/revoke", access.Admin, func(v *visit) error {
		return v.finish(d.Access.RevokeKey(v.ctx, v.Actor, v.id()), "/settings/keys", "The key is revoked.")
	}, keys)

	d.page("GET /settings/audit", access.Admin, func(v *visit) error {
		entries, err := d.Access.Audit(v.ctx, v.Actor, v.paging())
		return v.show(err, "audit", "Audit log", entries)
	})

	const here = "/settings/workspaces"
	d.page("GET "+here, access.Viewer, d.workspacesPage)
	d.action(here, access.Operator, func(v *visit) error {
		made, err := d.Access.CreateWorkspace(v.ctx, v.Actor, v.text("name"))
		if err != nil {
			return err
		}
		err = d.Members.Switch(v.ctx, v.Session, made.ID)
		return v.finish(err, membersPath, "You are in the new workspace. Invite its first admin.")
	}, d.workspacesPage)
	d.action(here+"/switch", person, func(v *visit) error {
		return v.finish(d.Members.Switch(v.ctx, v.Session, int32(min(v.id(), math.MaxInt32))), "/links", "")
	}, d.workspacesPage)
	d.action(here+"/remove", access.Operator, func(v *visit) error {
		return v.finish(d.Offboarding.RemoveWorkspace(v.ctx, v.Actor, v.id()), here, "The workspace is removed.")
	}, d.workspacesPage)
}

func (d *Dashboard) saveGeneral(v *visit) error {
	_, err := d.Access.UpdateWorkspace(v.ctx, v.Actor, int64(v.Workspace), func(s *access.WorkspaceEdit) error {
		r := v.merged(generalForm(s))
		s.Name, s.RequireSecondFactor = r.text("name"), r.on("require_second_factor")
		s.HealthChecks = r.on("health_checks")
		s.KeepRecipients = r.on("keep_recipients")
		s.ConversionWindowDays = int(r.count("conversion_window_days"))
		return r.err
	})
	return v.finish(err, generalPath, "Saved.")
}

func (d *Dashboard) generalPage(v *visit) error {
	w, err := d.Access.Workspace(v.ctx, v.Actor)
	v.offerEdit("shown", generalForm(&w.WorkspaceEdit))
	return v.show(err, "general", "General settings", nil)
}

func generalForm(s *access.WorkspaceEdit) url.Values {
	return url.Values{
		"name": {s.Name}, "require_second_factor": {checkText(s.RequireSecondFactor)},
		"health_checks": {checkText(s.HealthChecks)}, "keep_recipients": {checkText(s.KeepRecipients)},
		"conversion_window_days": {countText(int64(s.ConversionWindowDays))},
	}
}

// CanSwitch reports whether there is another workspace to go to.
func (v *visit) CanSwitch() bool { return v.Workspaces > 1 || v.Has(access.Operator) }

// workspacesPage lists all to an operator, and to anyone else their own.
func (d *Dashboard) workspacesPage(v *visit) error {
	if !v.Has(access.Operator) {
		own, err := d.Members.Memberships(v.ctx, v.Session)
		return v.show(err, "workspaces", "Workspaces", page.Whole(own))
	}
	all, err := d.Access.Workspaces(v.ctx, v.Actor, v.paging())
	return v.show(err, "workspaces", "Workspaces", all)
}

func (d *Dashboard) askRemoveWorkspace(v *visit) (*question, error) {
	w, err := d.Access.WorkspaceByID(v.ctx, v.Actor, v.id())
	return &question{
		Heading: "Remove this workspace?", Button: "Remove workspace", Things: []thing{{Name: w.Name}},
		Text: "It must have no links, campaigns, domains or webhooks. Its keys stop working, and its members lose it.",
		Back: v.With("/settings/workspaces"),
	}, err
}

type keysPage struct {
	page.Of[access.Key]
	Made *access.Key
}

func (d *Dashboard) keysPage(v *visit, made *access.Key) error {
	list, err := d.Access.Keys(v.ctx, v.Actor, v.paging())
	v.preferEditor()
	return v.show(err, "keys", "API keys", keysPage{list, made})
}

// createKey shows the key in the answer itself, so it is never in an address or a cookie.
func (d *Dashboard) createKey(v *visit) error {
	r := v.reader()
	draft := access.KeyDraft{Name: r.text("name"), Role: access.Role(r.text("role")), ExpiresAt: r.moment("expires_at")}
	draft.Domains, draft.Campaigns = r.list("domains"), r.lines("campaigns")
	for _, action := range v.Form["actions"] {
		draft.Actions = append(draft.Actions, access.Action(action))
	}
	if r.err != nil {
		return r.err
	}
	made, err := d.Access.CreateKey(v.ctx, v.Actor, draft)
	if err != nil {
		return err
	}
	v.Form = url.Values{}
	return d.keysPage(v, &made)
}

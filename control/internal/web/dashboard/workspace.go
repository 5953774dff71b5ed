package dashboard

import (
	"math"
	"net/url"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
)

func (d *Dashboard) workspaceRoutes() {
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

	workspaces := func(v *visit) error {
		all, err := d.Access.Workspaces(v.ctx, v.Actor, v.paging())
		return v.show(err, "workspaces", "Workspaces", all)
	}
	d.page("GET /settings/workspaces", access.Operator, workspaces)
	d.action("/settings/workspaces", access.Operator, func(v *visit) error {
		made, err := d.Access.CreateWorkspace(v.ctx, v.Actor, v.text("name"))
		if err != nil {
			return err
		}
		err = d.Members.Switch(v.ctx, v.Session, made.ID)
		return v.finish(err, "/settings/members", "You are in the new workspace. Invite its first admin.")
	}, workspaces)
	d.action("/settings/workspaces/switch", access.Operator, func(v *visit) error {
		return v.finish(d.Members.Switch(v.ctx, v.Session, int32(min(v.id(), math.MaxInt32))), "/links", "")
	}, workspaces)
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

package dashboard

import (
	"net/url"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/page"
)

func (d *Dashboard) memberRoutes() {
	const here = "/settings/members"
	back := func(v *visit) error { return d.membersPage(v, nil) }
	d.page("GET "+here, access.Admin, back)
	// The link is in the answer itself, so it is never in an address or a cookie.
	d.action(here, access.Admin, func(v *visit) error {
		draft := members.InvitationDraft{Email: v.text("email"), Role: access.Role(v.text("role"))}
		made, err := d.Members.Invite(v.ctx, v.Actor, draft)
		if err != nil {
			return err
		}
		made.URL, v.Form = v.origin()+strings.TrimPrefix(made.URL, d.Members.URL), url.Values{}
		return d.membersPage(v, &made)
	}, back)
	d.action(here+"/role", access.Admin, func(v *visit) error {
		m, err := d.member(v)
		if err != nil {
			return err
		}
		r, err := v.merged(url.Values{"becomes": {string(m.Role)}})
		if err != nil {
			return err
		}
		role := access.Role(r.text("becomes"))
		if role == m.Role {
			return v.redirect(here, "Nothing changed: the role is "+string(role)+".")
		}
		err = d.Members.SetRole(v.ctx, v.Actor, v.id(), role)
		return v.finish(err, here, "The role is changed.")
	}, back)
	d.action(here+"/remove", access.Admin, func(v *visit) error {
		return v.finish(d.Members.Remove(v.ctx, v.Actor, v.id()), here, "The member is removed.")
	}, back)
	d.action(here+"/withdraw", access.Admin, func(v *visit) error {
		return v.finish(d.Members.Withdraw(v.ctx, v.Actor, v.id()), here, "The invitation is withdrawn.")
	}, back)

	account := func(v *visit) error { return v.render("account", "Your account", nil) }
	d.page("GET /settings/account", access.Viewer, account)
	d.action("/settings/account", access.Viewer, func(v *visit) error {
		from := d.options.Proxies.Of(v.r)
		err := d.Members.ChangePassword(v.ctx, v.Session, from, v.Form.Get("current"), v.Form.Get("password"))
		return v.finish(err, "/settings/account", "Your password is changed, and you are signed out everywhere else.")
	}, account)
}

type membersPage struct {
	Members     page.Of[members.Member]
	Invitations page.Of[members.Invitation]
	Made        *members.Invitation
}

func (d *Dashboard) membersPage(v *visit, made *members.Invitation) (err error) {
	p := membersPage{Made: made}
	p.Members, err = d.Members.List(v.ctx, v.Actor, v.paging())
	if err == nil {
		p.Invitations, err = d.Members.Invitations(v.ctx, v.Actor, page.Request{Limit: 1000})
	}
	v.preferEditor()
	return v.show(err, "members", "Members", p)
}

func (v *visit) preferEditor() {
	if !v.Sent("role") {
		v.Form.Set("role", string(access.Editor))
	}
}

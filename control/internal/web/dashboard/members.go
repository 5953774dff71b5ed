package dashboard

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/page"
)

const membersPath = "/settings/members"

func (d *Dashboard) memberRoutes() {
	back := func(v *visit) error { return d.membersPage(v, nil) }
	d.page("GET "+membersPath, access.Admin, back)
	d.action(membersPath, access.Admin, func(v *visit) error {
		draft := members.InvitationDraft{Email: v.text("email"), Role: access.Role(v.text("role"))}
		i, err := d.Members.Invite(v.ctx, v.Actor, draft)
		return d.showLink(v, oneTimeLink{cmp.Or(i.Email, "the new member"), i.URL, i.MailError, i.Mailed, i.Reset}, err)
	}, back)
	d.action(membersPath+"/reset", access.Admin, func(v *visit) error {
		m, err := d.Members.Get(v.ctx, v.Actor, v.id())
		if err != nil {
			return err
		}
		r, err := d.Members.Reset(v.ctx, v.Actor, members.ResetDraft{Email: m.Email})
		return d.showLink(v, oneTimeLink{r.Email, r.URL, r.MailError, r.Mailed, true}, err)
	}, back)
	d.action(membersPath+"/role", access.Admin, d.setRole, back)
	d.action(membersPath+"/remove", access.Admin, func(v *visit) error {
		err := d.Members.Remove(v.ctx, v.Actor, v.id(), !v.Sent("keep_keys"))
		return v.finish(err, membersPath, "The member is removed.")
	}, back)
	d.action(membersPath+"/factors/clear", access.Operator, func(v *visit) error {
		return v.finish(d.Factors.Clear(v.ctx, v.Actor, v.id()), membersPath, "Their second factors are cleared.")
	}, back)
	d.action(membersPath+"/withdraw", access.Admin, func(v *visit) error {
		return v.finish(d.Members.Withdraw(v.ctx, v.Actor, v.id()), membersPath, "The invitation is withdrawn.")
	}, back)
}

func (d *Dashboard) setRole(v *visit) error {
	m, err := d.Members.Get(v.ctx, v.Actor, v.id())
	if err != nil {
		return err
	}
	r := v.merged(url.Values{"becomes": {string(m.Role)}})
	if r.err != nil {
		return r.err
	}
	role := access.Role(r.text("becomes"))
	if role == m.Role {
		return v.redirect(membersPath, "Nothing changed: the role is "+string(role)+".")
	}
	change := members.RoleChange{Role: role, RevokeKeys: v.Sent("confirmed") && !v.Sent("keep_keys")}
	_, err = d.Members.SetRole(v.ctx, v.Actor, v.id(), change)
	return v.finish(err, membersPath, "The role is changed.")
}

// oneTimeLink is an invitation or a reset that has just been made.
type oneTimeLink struct {
	For, URL, MailError string
	Mailed, Reset       bool
}

// showLink has the link in the answer itself, so it is never in an address or a cookie.
func (d *Dashboard) showLink(v *visit, made oneTimeLink, err error) error {
	if err != nil {
		return err
	}
	made.URL, v.Form = v.origin()+strings.TrimPrefix(made.URL, d.Members.URL), url.Values{}
	return d.membersPage(v, &made)
}

type membersPage struct {
	members.Ways
	Members     page.Of[members.Member]
	Invitations page.Of[members.Invitation]
	Made        *oneTimeLink
}

func (d *Dashboard) membersPage(v *visit, made *oneTimeLink) (err error) {
	p := membersPage{Ways: d.Members.Ways, Made: made}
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

// askAboutMember names a member and, with withKeys, the keys that go back to them.
func (d *Dashboard) askAboutMember(v *visit, q question, withKeys bool) (*question, []access.Key, error) {
	m, err := d.Members.Get(v.ctx, v.Actor, v.id())
	q.Things, q.Back = []thing{{m.Email, capital(string(m.Role))}}, v.With(membersPath)
	if err != nil || !withKeys {
		return &q, nil, err
	}
	keys, err := d.Members.Keys(v.ctx, v.Actor, m.ID)
	for _, key := range keys {
		used := "never used"
		if key.LastUsedAt != nil {
			used = "used " + v.Ago(*key.LastUsedAt)
		}
		name := "Key " + countText(key.ID) + ", " + key.Name
		if key.WorkspaceID != v.Workspace {
			name += ", in workspace " + countText(int64(key.WorkspaceID))
		}
		q.Things = append(q.Things, thing{name,
			capital(string(key.Role)) + ", made by " + strings.TrimPrefix(key.CreatedBy, "user:") + ", " + used})
	}
	if len(keys) > 0 {
		q.Text, q.Keys = q.Text+" The keys below go back to them, and are revoked.", true
	}
	return &q, keys, err
}

func (d *Dashboard) askRemoveMember(v *visit) (*question, error) {
	q, _, err := d.askAboutMember(v,
		question{Heading: "Remove this member?", Text: "Their links stay.", Button: "Remove member"}, true)
	return q, err
}

// askLowerRole asks only if the member has a key that can do more than the new role. Below the operator, a role
// can do nothing in another workspace.
func (d *Dashboard) askLowerRole(v *visit) (*question, error) {
	lowered := access.Actor{Role: access.Role(v.text("becomes"))}
	q, keys, err := d.askAboutMember(v, question{
		Heading: "Lower this member's role?", Text: "A key would give them their old rights back.",
		Button: "Change role",
	}, true)
	if err != nil {
		return nil, err
	}
	m, err := d.Members.Get(v.ctx, v.Actor, v.id())
	stronger := func(k access.Key) bool {
		return !lowered.Has(k.Role) || k.WorkspaceID != v.Workspace && !lowered.Has(m.Role)
	}
	if !slices.ContainsFunc(keys, stronger) {
		return nil, err
	}
	return q, err
}

func (d *Dashboard) askClearFactors(v *visit) (*question, error) {
	q, _, err := d.askAboutMember(v, question{
		Heading: "Clear this member's second factors?", Button: "Clear second factors",
		Text: "Their password alone will let them in. Make sure that it is they who ask.",
	}, false)
	return q, err
}

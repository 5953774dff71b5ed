package api

import (
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
)

func (a *API) memberRoutes() {
	accept(a, admin("POST /v1/invitations", "createInvitation",
		"Make a link by which one person joins the workspace; it is shown this once").created(), a.Members.Invite)
	list(a, admin("GET /v1/invitations", "listInvitations", "List the invitations that are open"),
		a.Members.Invitations)
	remove[Numbered](a, admin("DELETE /v1/invitations/{id}", "withdrawInvitation", "Withdraw an invitation or a reset"),
		a.Members.Withdraw)
	accept(a, admin("POST /v1/resets", "createReset",
		"Make a link that sets a member's new password; it is shown this once").created(), a.Members.Reset)

	list(a, admin("GET /v1/members", "listMembers", "List the people who can sign in to the dashboard"), a.Members.List)
	acceptAt[numberedWithBody](a, admin("PATCH /v1/members/{id}", "editMember", "Change a member's role"),
		a.Members.SetRole)
	handle(a, admin("GET /v1/members/{id}/keys", "listMemberKeys",
		"List the keys that a member has made, with those that these have made in turn"),
		func(ctx context.Context, actor access.Actor, in *Numbered) (page.Of[access.Key], error) {
			keys, err := a.Members.Keys(ctx, actor, in.ID)
			return page.Whole(keys), err
		})
	perform(a, admin("DELETE /v1/members/{id}", "removeMember", "Remove a member from the workspace"),
		func(ctx context.Context, actor access.Actor, in *struct {
			Numbered
			RevokeKeys bool `query:"revoke_keys" doc:"Also revoke the keys that go back to the member."`
		}) error {
			return a.Members.Remove(ctx, actor, in.ID, in.RevokeKeys)
		})
	remove[Numbered](a, operator("DELETE /v1/members/{id}/factors", "clearFactors",
		"Clear the second factors of a member who has lost them all"), a.Factors.Clear)
}

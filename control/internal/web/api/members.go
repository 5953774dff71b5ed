package api

func (a *API) memberRoutes() {
	accept(a, admin("POST /v1/invitations", "createInvitation",
		"Make a link by which one person joins the dashboard; it is shown this once").created(), a.Members.Invite)
	list(a, admin("GET /v1/invitations", "listInvitations", "List the invitations that are open"), a.Members.Invitations)
	remove[Numbered](a, admin("DELETE /v1/invitations/{id}", "withdrawInvitation", "Withdraw an invitation"),
		a.Members.Withdraw)
	list(a, admin("GET /v1/members", "listMembers", "List the people who can sign in to the dashboard"), a.Members.List)
	remove[Numbered](a, admin("DELETE /v1/members/{id}", "removeMember", "Remove a member, and end their sessions"),
		a.Members.Remove)
}

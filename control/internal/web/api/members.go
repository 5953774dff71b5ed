package api

import (
	"context"
	"net/http"

	"pipit/control/internal/access"
)

type numbered struct {
	ID int64 `path:"id"`
}

func (a *API) memberRoutes() {
	accept(a, route{pattern: "POST /v1/invitations", id: "createInvitation", role: access.Admin, status: http.StatusCreated,
		summary: "Make a link by which one person joins the dashboard; it is shown this once"}, a.Members.Invite)
	list(a, route{pattern: "GET /v1/invitations", id: "listInvitations", role: access.Admin, summary: "List the invitations that are open"}, a.Members.Invitations)
	perform(a, route{pattern: "DELETE /v1/invitations/{id}", id: "withdrawInvitation", role: access.Admin, summary: "Withdraw an invitation"},
		func(ctx context.Context, actor access.Actor, in *numbered) error {
			return a.Members.Withdraw(ctx, actor, in.ID)
		})
	list(a, route{pattern: "GET /v1/members", id: "listMembers", role: access.Admin, summary: "List the people who can sign in to the dashboard"}, a.Members.List)
	perform(a, route{pattern: "DELETE /v1/members/{id}", id: "removeMember", role: access.Admin, summary: "Remove a member, and end their sessions"},
		func(ctx context.Context, actor access.Actor, in *numbered) error {
			return a.Members.Remove(ctx, actor, in.ID)
		})
}

package api

import (
	"context"
	"net/http"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/review"
	"pipit/control/internal/safety"
)

// Caller describes whoever asks.
type Caller struct {
	Name      string           `json:"name"`
	Role      access.Role      `json:"role" enum:"viewer,editor,admin,operator"`
	Workspace access.Workspace `json:"workspace"`
	BaseURL   string           `json:"base_url"`
	ReadOnly  bool             `json:"read_only,omitempty" doc:"The database takes no writes at present."`
}

func (a *API) accessRoutes() {
	handle(a, route{pattern: "GET /v1/me", id: "getCaller", role: access.Viewer, summary: "Say whose key this is"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (Caller, error) {
			workspace, err := a.Access.Workspace(ctx, actor)
			if err != nil {
				return Caller{}, err
			}
			readOnly, err := a.Operations.ReadOnly(ctx)
			return Caller{actor.Name, actor.Role, workspace, a.Domains.BaseURL(), readOnly}, err
		})

	type workspaceDraft struct {
		Name string `json:"name" maxLength:"100"`
	}
	accept(a, route{pattern: "POST /v1/workspaces", id: "createWorkspace", role: access.Operator, summary: "Make a workspace", status: http.StatusCreated},
		func(ctx context.Context, actor access.Actor, draft workspaceDraft) (access.Workspace, error) {
			return a.Access.CreateWorkspace(ctx, actor, draft.Name)
		})
	list(a, route{pattern: "GET /v1/workspaces", id: "listWorkspaces", role: access.Viewer, summary: "List the workspaces that the caller can reach"}, a.Access.Workspaces)

	accept(a, route{pattern: "POST /v1/keys", id: "createKey", role: access.Admin, summary: "Make a key, which is shown this once", status: http.StatusCreated}, a.Access.CreateKey)
	list(a, route{pattern: "GET /v1/keys", id: "listKeys", role: access.Admin, summary: "List keys"}, a.Access.Keys)
	perform(a, route{pattern: "DELETE /v1/keys/{id}", id: "revokeKey", role: access.Admin, summary: "Revoke a key"},
		func(ctx context.Context, actor access.Actor, in *struct {
			ID int64 `path:"id"`
		}) error {
			return a.Access.RevokeKey(ctx, actor, in.ID)
		})
	list(a, route{pattern: "GET /v1/audit", id: "listAudit", role: access.Admin, summary: "List who changed what, newest first"}, a.Access.Audit)

	handle(a, route{pattern: "GET /v1/policy", id: "getPolicy", role: access.Viewer, summary: "Read where the workspace's links may lead"},
		func(ctx context.Context, actor access.Actor, _ *struct{}) (safety.Policy, error) {
			return a.Safety.Policy(ctx, actor)
		})
	accept(a, route{pattern: "PUT /v1/policy", id: "setPolicy", role: access.Admin, summary: "Replace the workspace's destination policy"}, a.Safety.SetPolicy)

	handle(a, route{pattern: "GET /v1/reviews", id: "listReviews", role: access.Admin, summary: "List reported and blocked links"},
		func(ctx context.Context, actor access.Actor, in *struct {
			State string `query:"state" enum:"reported,blocked,released" doc:"Reported and blocked unless set."`
			page.Request
		}) (page.Of[review.Item], error) {
			return a.Review.List(ctx, actor, in.State, in.Request)
		})
	accept(a, route{pattern: "POST /v1/reviews", id: "decideReview", role: access.Admin, summary: "Block or release a link"}, a.Review.Decide)
}

package api

import (
	"context"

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
	handle(a, viewer("GET /v1/me", "getCaller", "Say whose key this is"),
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
	accept(a, operator("POST /v1/workspaces", "createWorkspace", "Make a workspace").created(),
		func(ctx context.Context, actor access.Actor, draft workspaceDraft) (access.Workspace, error) {
			return a.Access.CreateWorkspace(ctx, actor, draft.Name)
		})
	list(a, viewer("GET /v1/workspaces", "listWorkspaces", "List the workspaces that the caller can reach"),
		a.Access.Workspaces)
	handle(a, viewer("GET /v1/workspaces/{id}", "getWorkspace", "Read a workspace"),
		at[Numbered](a.Access.WorkspaceByID))
	patchAt[numberedWithBody](a, admin("PATCH /v1/workspaces/{id}", "editWorkspace",
		"Rename a workspace, or edit its settings"), a.Access.UpdateWorkspace)
	remove[Numbered](a, operator("DELETE /v1/workspaces/{id}", "removeWorkspace", "Remove a workspace that is empty"),
		a.Offboarding.RemoveWorkspace)

	accept(a, admin("POST /v1/keys", "createKey", "Make a key, which is shown this once").created(), a.Access.CreateKey)
	list(a, admin("GET /v1/keys", "listKeys", "List keys"), a.Access.Keys)
	remove[Numbered](a, admin("DELETE /v1/keys/{id}", "revokeKey", "Revoke a key"), a.Access.RevokeKey)
	list(a, admin("GET /v1/audit", "listAudit", "List who changed what, newest first"), a.Access.Audit)

	handle(a, viewer("GET /v1/policy", "getPolicy", "Read where the workspace's links may lead"),
		func(ctx context.Context, actor access.Actor, _ *struct{}) (safety.Policy, error) {
			return a.Safety.Policy(ctx, actor)
		})
	accept(a, admin("PUT /v1/policy", "setPolicy", "Replace the workspace's destination policy"), a.Safety.SetPolicy)

	handle(a, admin("GET /v1/reviews", "listReviews", "List reported and blocked links"),
		func(ctx context.Context, actor access.Actor, in *struct {
			State string `query:"state" enum:"reported,blocked,released" doc:"Reported and blocked unless set."`
			page.Request
		}) (page.Of[review.Item], error) {
			return a.Review.List(ctx, actor, in.State, in.Request)
		})
	accept(a, admin("POST /v1/reviews", "decideReview", "Block or release a link"), a.Review.Decide)
}

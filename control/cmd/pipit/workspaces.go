package main

import (
	"context"
	"strconv"

	"pipit/control/internal/access"
	"pipit/control/internal/cli/display"
)

type workspacesCommand struct {
	remote
	List   listWorkspaces  `cmd:"" default:"withargs" help:"List the workspaces that the key reaches (the default)." example:"workspaces"`
	Create createWorkspace `cmd:"" aliases:"add" help:"Make a workspace. It needs the operator's key." example:"workspaces create marketing"`
}

type listWorkspaces struct{ paging }

func (c *listWorkspaces) Run(ctx context.Context, s *session) error {
	return list(ctx, s, at("workspaces"), c.paging, "ID,NAME,CREATED", func(w access.Workspace) []string {
		return []string{strconv.Itoa(int(w.ID)), w.Name, display.Time(&w.CreatedAt)}
	})
}

type createWorkspace struct {
	Name string `json:"name" arg:"" help:"The workspace's name."`
}

func (c *createWorkspace) Run(ctx context.Context, s *session) error {
	return show(ctx, s, at("workspaces").post(), c, func(w access.Workspace) [][]string {
		return fields("ID", strconv.Itoa(int(w.ID)), "Name", w.Name)
	})
}

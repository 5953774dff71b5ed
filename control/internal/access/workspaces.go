package access

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

// Workspace owns links, domains, campaigns, keys and stats.
type Workspace struct {
	ID        int32     `json:"id"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
}

// CreateWorkspace makes an empty workspace.
func (s *Service) CreateWorkspace(ctx context.Context, actor Actor, name string) (w Workspace, err error) {
	if err := cmp.Or(actor.Need(Operator), problem.CheckName("name", name)); err != nil {
		return w, err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		row := tx.QueryRow(ctx, `INSERT INTO workspaces (name) VALUES ($1) RETURNING id, name, created_at`, name)
		if err := row.Scan(&w.ID, &w.Name, &w.CreatedAt); err != nil {
			return err
		}
		actor.Workspace = w.ID
		return actor.Record(ctx, tx, "workspace.created", name, "")
	})
	return w, err
}

// Workspaces lists all workspaces to the operator, and their own to anyone else.
func (s *Service) Workspaces(ctx context.Context, actor Actor, request page.Request) (page.Of[Workspace], error) {
	return page.Query(ctx, s.db, request, 0, func(w Workspace) int32 { return w.ID }, `
		SELECT id, name, created_at FROM workspaces WHERE id > $1 AND (id = $3 OR $4) ORDER BY id LIMIT $2`,
		actor.Workspace, actor.Has(Operator))
}

// Workspace describes the actor's workspace.
func (s *Service) Workspace(ctx context.Context, actor Actor) (w Workspace, err error) {
	err = s.db.QueryRow(ctx, `SELECT id, name, created_at FROM workspaces WHERE id = $1`, actor.Workspace).
		Scan(&w.ID, &w.Name, &w.CreatedAt)
	if errors.Is(err, pgx.ErrNoRows) {
		err = problem.Invalid("workspace_id", "there is no such workspace")
	}
	return w, err
}

// Enter moves the operator to another workspace. Zero means the actor's own.
func (s *Service) Enter(ctx context.Context, actor Actor, workspace int32) (Actor, error) {
	if workspace == 0 || workspace == actor.Workspace {
		return actor, nil
	}
	if !actor.Has(Operator) {
		return Actor{}, problem.Forbidden("only the operator's key reaches other workspaces")
	}
	actor.Workspace = workspace
	_, err := s.Workspace(ctx, actor)
	return actor, err
}

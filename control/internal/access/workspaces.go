package access

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// Workspace owns links, domains, campaigns, keys and stats.
type Workspace struct {
	ID        int32     `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	WorkspaceEdit
}

// CreateWorkspace makes an empty workspace.
func (s *Service) CreateWorkspace(ctx context.Context, actor Actor, name string) (w Workspace, err error) {
	if err := cmp.Or(actor.Need(Operator), problem.CheckName("name", name)); err != nil {
		return w, err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		row := tx.QueryRow(ctx, `INSERT INTO workspaces (name) VALUES ($1) RETURNING id, name, created_at`, name)
		if err := row.Scan(&w.ID, &w.Name, &w.CreatedAt); err != nil {
			return nameTaken(err)
		}
		actor.Workspace = w.ID
		return actor.Record(ctx, tx, "workspace.created", name, "")
	})
	return w, err
}

func nameTaken(err error) error {
	if postgres.Code(err) == postgres.UniqueViolation {
		return problem.Conflict("name", "is another workspace's")
	}
	return err
}

// RemoveWorkspace ends the actor's workspace and its keys, in one transaction with the rest. Its row stays, for the
// codes and the audit log that name it.
func (s *Service) RemoveWorkspace(ctx context.Context, actor Actor, rest func(pgx.Tx) error) error {
	inFirst := actor
	inFirst.Workspace = DefaultWorkspace // whose log can still be read
	defer s.Forget()
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		name, err := postgres.Value[string](ctx, tx, `
			WITH keys AS (UPDATE api_keys SET revoked_at = now() WHERE workspace_id = $1 AND revoked_at IS NULL)
			UPDATE workspaces SET removed_at = now(), settings = '{}' WHERE id = $1 RETURNING name`,
			actor.Workspace)
		return cmp.Or(err, rest(tx), inFirst.Record(ctx, tx, "workspace.removed", name, ""))
	})
}

// Workspaces lists all workspaces to the operator, and their own to anyone else.
func (s *Service) Workspaces(ctx context.Context, actor Actor, request page.Request) (page.Of[Workspace], error) {
	after, err := page.Decode(request.Cursor, int32(0))
	if err != nil {
		return page.Of[Workspace]{}, err
	}
	rows, _ := s.db.Query(ctx, selectWorkspaces+`id > $1 AND (id = $3 OR $4) ORDER BY id LIMIT $2`,
		after, request.Limit+1, actor.Workspace, actor.Has(Operator))
	all, err := pgx.CollectRows(rows, scanWorkspace)
	return page.Cut(all, request.Limit, func(w Workspace) int32 { return w.ID }), err
}

const selectWorkspaces = `SELECT id, name, created_at, settings FROM workspaces WHERE removed_at IS NULL AND `

func scanWorkspace(row pgx.CollectableRow) (w Workspace, err error) {
	err = row.Scan(&w.ID, &w.Name, &w.CreatedAt, &w.WorkspaceSettings)
	return w, err
}

// Workspace describes the actor's workspace.
func (s *Service) Workspace(ctx context.Context, actor Actor) (Workspace, error) {
	return s.findWorkspace(ctx, actor.Workspace, problem.Invalid("workspace_id", "there is no such workspace"))
}

func (s *Service) findWorkspace(ctx context.Context, id int32, none error) (Workspace, error) {
	rows, _ := s.db.Query(ctx, selectWorkspaces+`id = $1`, id)
	w, err := pgx.CollectOneRow(rows, scanWorkspace)
	return w, postgres.IfNone(err, none)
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

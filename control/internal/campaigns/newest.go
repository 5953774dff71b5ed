package campaigns

import (
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/postgres"
)

// Newest names the workspace's latest campaigns, newest first.
func (s *Service) Newest(ctx context.Context, actor access.Actor, limit int) ([]string, error) {
	return postgres.Column[string](ctx, s.DB, `SELECT name FROM campaigns WHERE workspace_id = $1
		ORDER BY created_at DESC, name LIMIT $2`, actor.Workspace, limit)
}

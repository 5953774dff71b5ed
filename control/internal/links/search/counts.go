package search

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
)

// Count returns how many links the workspace has, without the deleted ones. It reads them all.
func (s *Service) Count(ctx context.Context, actor access.Actor) (n int, err error) {
	err = s.db.QueryRow(ctx, `SELECT count(*) FROM links WHERE workspace_id = $1 AND NOT deleted`,
		actor.Workspace).Scan(&n)
	return n, err
}

// TagCount is a tag, and how many links have it.
type TagCount struct {
	Tag   string
	Links int64
}

// Tags returns the workspace's first tags by name, of those that contain part in any case. It reads all of its links.
func (s *Service) Tags(ctx context.Context, actor access.Actor, part string, limit int) ([]TagCount, error) {
	if err := problem.CheckText("q", part, 500); err != nil {
		return nil, err
	}
	rows, _ := s.db.Query(ctx, `
		SELECT tag, count(*) FROM (
			SELECT unnest(tags) COLLATE "C" AS tag FROM links WHERE workspace_id = $1 AND NOT deleted) t
		WHERE strpos(lower(tag COLLATE "default"), lower($2)) > 0 GROUP BY tag ORDER BY tag LIMIT $3`,
		actor.Workspace, part, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[TagCount])
}

package printing

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/qr"
)

// Logo returns the workspace's logo as a PNG.
func (s *Service) Logo(ctx context.Context, actor access.Actor) (image []byte, err error) {
	err = s.DB.QueryRow(ctx, `SELECT image FROM logos WHERE workspace_id = $1`, actor.Workspace).Scan(&image)
	return image, postgres.IfNone(err, problem.NotFound("the workspace has no logo"))
}

// SetLogo keeps a PNG or JPEG file as the workspace's logo.
func (s *Service) SetLogo(ctx context.Context, actor access.Actor, file []byte) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	image, err := qr.ShrinkLogo(file)
	if err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO logos (workspace_id, image) VALUES ($1, $2)
			ON CONFLICT (workspace_id) DO UPDATE SET image = $2`, actor.Workspace, image)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "logo.changed", "logo", "")
	})
}

// DeleteLogo removes the workspace's logo, if it has one.
func (s *Service) DeleteLogo(ctx context.Context, actor access.Actor) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		deleted, err := tx.Exec(ctx, `DELETE FROM logos WHERE workspace_id = $1`, actor.Workspace)
		if err != nil || deleted.RowsAffected() == 0 {
			return err
		}
		return actor.Record(ctx, tx, "logo.deleted", "logo", "")
	})
}

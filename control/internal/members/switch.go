package members

import (
	"cmp"
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// Membership is one of a person's workspaces.
type Membership struct {
	ID   int32
	Name string
	Role access.Role
	// NeedsSSO says that this session, which began with a password, cannot enter it.
	NeedsSSO bool
}

// Memberships lists the person's own workspaces by name.
func (s *Service) Memberships(ctx context.Context, session Session) ([]Membership, error) {
	if err := session.NeedProof(); err != nil {
		return nil, err
	}
	return postgres.Rows[Membership](ctx, s.db, `
		SELECT w.id, w.name, r.role, r.needs_sso AND NOT $2
		FROM memberships r JOIN workspaces w ON w.id = r.workspace_id
		WHERE r.member_id = $1 ORDER BY lower(w.name)`, session.Member, session.BySSO)
}

// Switch takes a session to another of the person's workspaces, and an operator's to any.
func (s *Service) Switch(ctx context.Context, session Session, workspace int32) error {
	allowed, err := postgres.Value[bool](ctx, s.db, `
		SELECT EXISTS (SELECT FROM memberships r, workspaces w
			WHERE r.member_id = $1 AND ($2 OR NOT r.needs_sso) AND w.id = $3 AND w.removed_at IS NULL
				AND (r.workspace_id = w.id OR r.role = 'operator'))`,
		session.Member, session.BySSO, workspace)
	if err := cmp.Or(err, session.NeedProof()); err != nil {
		return err
	}
	if !allowed {
		return problem.Forbidden("you are not a member of that workspace")
	}
	return enter(ctx, s.db, session.ID, workspace)
}

func enter(ctx context.Context, db postgres.Querier, session int64, workspace int32) error {
	_, err := db.Exec(ctx, `
		WITH s AS (UPDATE sessions SET workspace_id = $2 WHERE id = $1 RETURNING member_id)
		UPDATE memberships r SET signed_in_at = clock_timestamp() FROM s
		WHERE r.member_id = s.member_id AND r.workspace_id = $2`, session, workspace)
	return err
}

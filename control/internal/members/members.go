package members

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// Member is a person in one workspace.
type Member struct {
	ID           int64       `json:"id" doc:"The same in each of the person's workspaces."`
	Email        string      `json:"email"`
	WorkspaceID  int32       `json:"workspace_id"`
	Role         access.Role `json:"role" enum:"viewer,editor,admin,operator"`
	CreatedAt    time.Time   `json:"created_at"`
	SignedInAt   *time.Time  `json:"signed_in_at"`
	FromGroups   bool        `json:"from_groups" doc:"The role follows the person's groups at the sign-in provider."`
	SecondFactor bool        `json:"second_factor"`
}

const selectMembers = `
	SELECT m.id, m.email, r.workspace_id, r.role, r.created_at, r.signed_in_at, r.from_groups,
		EXISTS (SELECT FROM factors WHERE member_id = m.id)
	FROM memberships r JOIN members m ON m.id = r.member_id `

var errNoMember = problem.NotFound("there is no such member")

// List returns the workspace's members, oldest account first.
func (s *Service) List(ctx context.Context, actor access.Actor, request page.Request) (page.Of[Member], error) {
	if err := actor.Need(access.Admin); err != nil {
		return page.Of[Member]{}, err
	}
	return page.Query(ctx, s.db, request, 0, func(m Member) int64 { return m.ID },
		selectMembers+`WHERE r.workspace_id = $3 AND m.id > $1 ORDER BY m.id LIMIT $2`, actor.Workspace)
}

// Get returns one of the workspace's members.
func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (Member, error) {
	if err := actor.Need(access.Admin); err != nil {
		return Member{}, err
	}
	return getMember(ctx, s.db, actor.Workspace, id)
}

func getMember(ctx context.Context, db postgres.Querier, workspace int32, id int64) (Member, error) {
	return postgres.Row[Member](ctx, db, errNoMember,
		selectMembers+`WHERE r.workspace_id = $1 AND m.id = $2`, workspace, id)
}

// maker is the member as the maker of keys. An operator's are in any workspace.
func (m Member) maker() access.Maker {
	return access.Maker{Name: userName(m.Email), Workspace: m.WorkspaceID, Elsewhere: m.Role == access.Operator}
}

// makerFor is maker as far as the actor reaches. For an operator that includes the workspaces in which the person has
// no role, where a former operator's keys are.
func (m Member) makerFor(ctx context.Context, db postgres.Querier, actor access.Actor) (access.Maker, error) {
	maker := m.maker()
	if maker.Elsewhere || !actor.Has(access.Operator) {
		return maker, nil
	}
	err := db.QueryRow(ctx, `
		SELECT bool_and(role <> 'operator') IS TRUE, array_agg(workspace_id) FROM memberships WHERE member_id = $1`,
		m.ID).Scan(&maker.Elsewhere, &maker.Except)
	return maker, err
}

// Keys lists the keys that a member has made, with those that these have made in turn.
func (s *Service) Keys(ctx context.Context, actor access.Actor, id int64) ([]access.Key, error) {
	m, err := s.Get(ctx, actor, id)
	if err := cmp.Or(err, mayChange(actor, m)); err != nil {
		return nil, err
	}
	maker, err := m.makerFor(ctx, s.db, actor)
	if err != nil {
		return nil, err
	}
	return access.KeysFrom(ctx, s.db, maker)
}

// checkGrant refuses a role that the actor may not give.
func checkGrant(actor access.Actor, role access.Role) error {
	if role == access.Operator {
		return actor.Need(access.Operator)
	}
	return cmp.Or(actor.Need(access.Admin), role.CheckGrantable())
}

func mayChange(actor access.Actor, m Member) error {
	if !actor.Has(m.Role) {
		return problem.Forbidden("only an operator may change an operator")
	}
	return nil
}

// RoleChange asks for another role.
type RoleChange struct {
	Role       access.Role `json:"role" enum:"viewer,editor,admin,operator"`
	RevokeKeys bool        `json:"revoke_keys,omitempty" doc:"Also revoke the member's keys, and those that these have made."`
}

// SetRole changes another member's role, from their next request on.
func (s *Service) SetRole(ctx context.Context, actor access.Actor, id int64, change RoleChange) (Member, error) {
	if err := checkGrant(actor, change.Role); err != nil {
		return Member{}, err
	}
	err := s.change(ctx, actor, id, change.RevokeKeys, func(tx pgx.Tx, m Member) error {
		if m.FromGroups && m.Role != change.Role {
			return problem.Conflict("role", "follows the person's groups at the sign-in provider; change it there")
		}
		return setRole(ctx, tx, actor, m, change.Role)
	})
	if err != nil {
		return Member{}, err
	}
	return s.Get(ctx, actor, id)
}

// Remove ends another member's access to the workspace, and with their last workspace their account. Their links stay.
func (s *Service) Remove(ctx context.Context, actor access.Actor, id int64, revokeKeys bool) error {
	return s.change(ctx, actor, id, revokeKeys, func(tx pgx.Tx, m Member) error {
		return cmp.Or(setRole(ctx, tx, actor, m, ""), dropUnusedAccount(ctx, tx, id))
	})
}

func (s *Service) change(
	ctx context.Context, actor access.Actor, id int64, revokeKeys bool, work func(pgx.Tx, Member) error,
) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	defer s.keys.Forget()
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		if _, err := findAccount(ctx, tx, "id = $1", id); err != nil {
			return err
		}
		m, err := getMember(ctx, tx, actor.Workspace, id)
		if err := cmp.Or(err, mayChange(actor, m)); err != nil {
			return err
		}
		if userName(m.Email) == actor.Name {
			return problem.Forbidden("you cannot change your own access; ask another admin")
		}
		if revokeKeys {
			if err := revokeKeysOf(ctx, tx, actor, m); err != nil {
				return err
			}
		}
		return work(tx, m)
	})
}

func revokeKeysOf(ctx context.Context, tx pgx.Tx, actor access.Actor, m Member) error {
	maker, err := m.makerFor(ctx, tx, actor)
	if err != nil {
		return err
	}
	if err := access.RevokeKeysFrom(ctx, tx, actor, maker); err != nil {
		return err
	}
	return withdrawFromEndedKeys(ctx, tx, maker)
}

// withdrawFromEndedKeys ends the invitations and resets that a maker's revoked and expired keys have made.
func withdrawFromEndedKeys(ctx context.Context, tx pgx.Tx, maker access.Maker) error {
	names, err := access.EndedKeysFrom(ctx, tx, maker)
	if err != nil || len(names) == 0 {
		return err
	}
	_, err = tx.Exec(ctx, `
		WITH i AS (DELETE FROM invitations WHERE created_by = ANY($1))
		DELETE FROM resets WHERE created_by = ANY($1)`, names)
	return err
}

// setRole ends the membership if the role is empty. A change withdraws the resets for the member, which a lesser
// admin may hold; a loss of rights also the invitations and resets by them or by their ended keys, by which they could
// get those back.
func setRole(ctx context.Context, tx pgx.Tx, actor access.Actor, m Member, role access.Role) error {
	if role == m.Role {
		return nil
	}
	var batch pgx.Batch
	batch.Queue(`UPDATE members SET workspace_id = NULL, role = NULL WHERE id = $1`, m.ID)
	batch.Queue(`DELETE FROM resets WHERE member_id = $1`, m.ID)
	if !(access.Actor{Role: role}).Has(m.Role) {
		if err := withdrawFromEndedKeys(ctx, tx, m.maker()); err != nil {
			return err
		}
		batch.Queue(`
			WITH i AS (DELETE FROM invitations WHERE created_by = $1 AND (workspace_id = $2 OR $3)
				OR email = $4 AND workspace_id = $2)
			DELETE FROM resets WHERE created_by = $1 AND (workspace_id = $2 OR $3)`,
			userName(m.Email), m.WorkspaceID, m.Role == access.Operator, m.Email)
	}
	action := "member.changed"
	if role == "" {
		action = "member.removed"
		batch.Queue(`DELETE FROM memberships WHERE member_id = $1 AND workspace_id = $2`, m.ID, m.WorkspaceID)
	} else {
		batch.Queue(`UPDATE memberships SET role = $3 WHERE member_id = $1 AND workspace_id = $2`,
			m.ID, m.WorkspaceID, role)
	}
	actor.QueueRecord(&batch, action, string(role), 1, func(int) string { return userName(m.Email) })
	return tx.SendBatch(ctx, &batch).Close()
}

func dropUnusedAccount(ctx context.Context, tx pgx.Tx, id int64) error {
	_, err := tx.Exec(ctx,
		`DELETE FROM members WHERE id = $1 AND NOT EXISTS (SELECT FROM memberships WHERE member_id = $1)`, id)
	return err
}

// Dismiss ends every membership and invitation of a workspace that is being removed.
func Dismiss(ctx context.Context, tx pgx.Tx, actor access.Actor) error {
	all, err := postgres.Rows[Member](ctx, tx,
		selectMembers+`WHERE r.workspace_id = $1 ORDER BY m.id FOR UPDATE OF m`, actor.Workspace)
	for _, m := range all {
		if m.Role == access.Operator {
			return problem.Conflict("", "%s is an operator through this workspace; change that role first", m.Email)
		}
		err = cmp.Or(err, setRole(ctx, tx, actor, m, ""), dropUnusedAccount(ctx, tx, m.ID))
	}
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		WITH i AS (DELETE FROM invitations WHERE workspace_id = $1)
		UPDATE sessions SET workspace_id = NULL WHERE workspace_id = $1`, actor.Workspace)
	return err
}

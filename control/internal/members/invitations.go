package members

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

const invitationLifetime = 7 * 24 * time.Hour

// InvitationDraft asks for an invitation.
type InvitationDraft struct {
	Email string      `json:"email,omitempty" doc:"Unless set, whoever has the link chooses. With a member's address, the link sets a new password and keeps their role."`
	Role  access.Role `json:"role,omitempty" enum:"viewer,editor,admin,operator" doc:"editor unless set, and operator when the operator invites the first user."`
}

// Invitation is a link that lets one person join.
type Invitation struct {
	ID          int64       `json:"id"`
	WorkspaceID int32       `json:"workspace_id"`
	Email       string      `json:"email"`
	Role        access.Role `json:"role" enum:"viewer,editor,admin,operator"`
	CreatedBy   string      `json:"created_by"`
	ExpiresAt   time.Time   `json:"expires_at"`
	URL         string      `json:"url,omitempty" db:"-" doc:"Shown once, when the invitation is made."`
}

const invitationColumns = `id, workspace_id, email, role, created_by, expires_at`

var errNoInvitation = problem.NotFound("this invitation has been used, has expired or was withdrawn; ask for a new one")

func oneInvitation(ctx context.Context, db postgres.Querier, sql string, args ...any) (Invitation, error) {
	rows, _ := db.Query(ctx, sql, args...)
	i, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Invitation])
	if errors.Is(err, pgx.ErrNoRows) {
		err = errNoInvitation
	}
	return i, err
}

// Invite makes a link that works once, for seven days. Only its hash is kept.
func (s *Service) Invite(ctx context.Context, actor access.Actor, draft InvitationDraft) (i Invitation, err error) {
	draft.Email = strings.TrimSpace(draft.Email)
	if draft.Email != "" {
		draft.Email, err = cleanEmail(draft.Email)
	}
	if err := cmp.Or(checkGrant(actor, cmp.Or(draft.Role, access.Editor)), err); err != nil {
		return i, err
	}
	token := newToken()
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		var first bool
		var present access.Role
		err := tx.QueryRow(ctx, `
			SELECT NOT EXISTS (SELECT FROM members),
				coalesce((SELECT role FROM members WHERE email = $1 AND workspace_id = $2), '')`,
			draft.Email, actor.Workspace).Scan(&first, &present)
		if err != nil {
			return err
		}
		role := cmp.Or(present, draft.Role, access.Editor)
		if first && draft.Role == "" && actor.Has(access.Operator) {
			role = access.Operator
		}
		if !actor.Has(role) {
			return problem.Invalid("email", "is an operator's, and only an operator may give them a new password")
		}
		i, err = oneInvitation(ctx, tx, `
			INSERT INTO invitations (hash, workspace_id, email, role, created_by, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6) RETURNING `+invitationColumns,
			hashOf(token), actor.Workspace, draft.Email, role, actor.Name, time.Now().Add(invitationLifetime))
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "member.invited", cmp.Or(i.Email, "anyone with the link"), string(i.Role))
	})
	i.URL = s.URL + "/join/" + token
	return i, err
}

// Invitations lists the workspace's invitations that can still be used.
func (s *Service) Invitations(ctx context.Context, actor access.Actor,
	request page.Request) (page.Of[Invitation], error) {
	if err := actor.Need(access.Admin); err != nil {
		return page.Of[Invitation]{}, err
	}
	return page.Query(ctx, s.db, request, 0, func(i Invitation) int64 { return i.ID }, `
		SELECT `+invitationColumns+` FROM invitations
		WHERE workspace_id = $3 AND id > $1 AND expires_at > now() ORDER BY id LIMIT $2`, actor.Workspace)
}

// Withdraw ends an invitation.
func (s *Service) Withdraw(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		i, err := oneInvitation(ctx, tx,
			`DELETE FROM invitations WHERE id = $1 AND workspace_id = $2 RETURNING `+invitationColumns, id, actor.Workspace)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "member.uninvited", cmp.Or(i.Email, "anyone with the link"), string(i.Role))
	})
}

// Invitation describes a token's invitation without using it, since mail scanners open links.
func (s *Service) Invitation(ctx context.Context, token string) (Invitation, error) {
	return oneInvitation(ctx, s.db,
		`SELECT `+invitationColumns+` FROM invitations WHERE hash = $1 AND expires_at > now()`, hashOf(token))
}

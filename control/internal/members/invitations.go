package members

import (
	"cmp"
	"context"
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
	Email string      `json:"email,omitempty" doc:"Unless set, whoever has the link chooses. With the address of one of the workspace's members, the link is a reset. So it is when the operator names any account, and neither a role nor a workspace."`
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
	Reset       bool        `json:"reset,omitempty" db:"-" doc:"The link sets a member's new password, and changes no role."`
	Mailed      bool        `json:"mailed,omitempty" db:"-" doc:"The mail server has taken the link."`
	MailError   string      `json:"mail_error,omitempty" db:"-" doc:"Why it has not. The link works all the same."`
}

const invitationColumns = `id, workspace_id, email, role, created_by, expires_at`

var errNoInvitation = problem.NotFound("this invitation has been used, has expired or was withdrawn; ask for a new one")

// Invite makes a link that works once, for seven days. Only its hash is kept.
func (s *Service) Invite(ctx context.Context, actor access.Actor, draft InvitationDraft) (i Invitation, err error) {
	draft.Email = strings.TrimSpace(draft.Email)
	if draft.Email != "" {
		draft.Email, err = cleanEmail(draft.Email)
	}
	if err := cmp.Or(checkGrant(actor, cmp.Or(draft.Role, access.Editor)), err); err != nil {
		return i, err
	}
	person, err := standingOf(ctx, s.db, actor.Workspace, draft.Email)
	if err != nil {
		return i, err
	}
	recovery := actor.Has(access.Operator) && draft.Role == "" && actor.Workspace == access.DefaultWorkspace
	if person.here || person.id != 0 && recovery {
		return s.resetAsInvitation(ctx, actor, draft.Email)
	}
	token := newToken()
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		first, err := postgres.Value[bool](ctx, tx, `SELECT NOT EXISTS (SELECT FROM members)`)
		if err := cmp.Or(err, actor.CheckUnrevoked(ctx, tx)); err != nil {
			return err
		}
		role := cmp.Or(draft.Role, access.Editor)
		if first && draft.Role == "" && actor.Has(access.Operator) {
			role = access.Operator
		}
		i, err = postgres.Row[Invitation](ctx, tx, errNoInvitation, `
			INSERT INTO invitations (hash, workspace_id, email, role, created_by, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6) RETURNING `+invitationColumns,
			hashOf(token), actor.Workspace, draft.Email, role, actor.Name, time.Now().Add(invitationLifetime))
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "member.invited", cmp.Or(i.Email, "anyone with the link"), string(i.Role))
	})
	if err != nil {
		return i, err
	}
	i.URL = s.URL + "/join/" + token
	if s.Ways.Mail && i.Email != "" {
		i.Mailed, i.MailError = outcome(s.mailInvitation(ctx, actor, i))
	}
	return i, nil
}

// resetAsInvitation answers as the first release did.
func (s *Service) resetAsInvitation(ctx context.Context, actor access.Actor, email string) (Invitation, error) {
	r, err := s.Reset(ctx, actor, ResetDraft{email})
	return Invitation{
		ID: r.ID, WorkspaceID: r.WorkspaceID, Email: r.Email, Role: r.role, CreatedBy: actor.Name,
		ExpiresAt: r.ExpiresAt, URL: strings.Replace(r.URL, "/reset/", "/join/", 1), Reset: true,
		Mailed: r.Mailed, MailError: r.MailError,
	}, err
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

// Withdraw ends an invitation, or a reset.
func (s *Service) Withdraw(ctx context.Context, actor access.Actor, id int64) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		var email, detail string
		err := tx.QueryRow(ctx, `
			WITH i AS (DELETE FROM invitations WHERE id = $1 AND workspace_id = $2 RETURNING email, role),
				r AS (DELETE FROM resets WHERE id = $1 AND (workspace_id = $2 OR $3) RETURNING member_id)
			SELECT * FROM i UNION ALL SELECT email, 'reset' FROM members JOIN r ON id = member_id`,
			id, actor.Workspace, actor.Has(access.Operator)).Scan(&email, &detail)
		if err != nil {
			return postgres.IfNone(err, errNoInvitation)
		}
		return actor.Record(ctx, tx, "member.uninvited", cmp.Or(email, "anyone with the link"), detail)
	})
}

// Offer is an invitation as its holder sees it.
type Offer struct {
	Invitation
	Workspace  string
	HasAccount bool
}

// Offer describes a token's invitation without using it, since mail scanners open links.
func (s *Service) Offer(ctx context.Context, token string) (o Offer, err error) {
	o.Invitation, err = postgres.Row[Invitation](ctx, s.db, errNoInvitation,
		`SELECT `+invitationColumns+` FROM invitations WHERE hash = $1 AND expires_at > now()`, hashOf(token))
	if err == nil {
		err = s.db.QueryRow(ctx, `SELECT name, EXISTS (SELECT FROM members WHERE email = $2)
			FROM workspaces WHERE id = $1`,
			o.WorkspaceID, o.Email).Scan(&o.Workspace, &o.HasAccount)
	}
	return o, err
}

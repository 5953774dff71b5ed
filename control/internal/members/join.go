package members

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// credentials are how a joining member will sign in: by a password, or as a provider's subject.
type credentials struct{ email, passwordHash, subject string }

// Join uses an invitation, and returns the token of the new member's session.
func (s *Service) Join(ctx context.Context, invitation, email, password string) (string, error) {
	i, err := s.Invitation(ctx, invitation) // first, so that no hash is computed for a stranger
	if err != nil {
		return "", err
	}
	email, err = cleanEmail(cmp.Or(i.Email, email))
	if err != nil {
		return "", err
	}
	hash, err := hashNew(ctx, password)
	if err != nil {
		return "", err
	}
	return s.join(ctx, invitation, credentials{email: email, passwordHash: hash})
}

func (s *Service) join(ctx context.Context, invitation string, c credentials) (session string, err error) {
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		i, err := oneInvitation(ctx, tx,
			`DELETE FROM invitations WHERE hash = $1 AND expires_at > now() RETURNING `+invitationColumns, hashOf(invitation))
		if err != nil {
			return err
		}
		if i.Email != "" && i.Email != c.email {
			return problem.Forbidden("the invitation is for %s, and you signed in as %s", i.Email, c.email)
		}
		// Only an invitation that names a member, in their workspace and role, replaces their credentials.
		m, err := oneMember(ctx, tx, `
			INSERT INTO members AS m (email, workspace_id, role, password, subject) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (email) DO UPDATE SET password = $4, subject = $5
			WHERE m.email = $6 AND m.workspace_id = $2 AND m.role = $3
			RETURNING `+memberColumns, c.email, i.WorkspaceID, i.Role, c.passwordHash, postgres.Null(c.subject), i.Email)
		if errors.Is(err, pgx.ErrNoRows) || postgres.Code(err) == postgres.UniqueViolation {
			return problem.Conflict("email", "has an account already; sign in, or join with another address")
		} else if err != nil {
			return err
		}
		// Each start of `pipit up` prints a link for the first user, and none may outlive the one that was used.
		if _, err := tx.Exec(ctx, `
			WITH ended AS (DELETE FROM sessions WHERE member_id = $1)
			DELETE FROM invitations WHERE email = $2 AND workspace_id = $3 OR $4 AND email = '' AND role = 'operator'`,
			m.ID, m.Email, m.WorkspaceID, m.Role == access.Operator && i.Email == ""); err != nil {
			return err
		}
		session, err = startSession(ctx, tx, m, "member.joined", "invited by "+i.CreatedBy)
		return err
	})
	return session, err
}

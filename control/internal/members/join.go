package members

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// Join uses an invitation, and returns the token of a session. The password is a new account's, or that of the one
// which the address has. If that has a second factor, the invitation is left for Accept, and joined is false.
func (s *Service) Join(
	ctx context.Context, from Visitor, invitation, email, password string,
) (token string, joined bool, err error) {
	offer, err := s.Offer(ctx, invitation) // first, so that no hash is computed for a stranger
	if err := cmp.Or(err, s.needPasswords()); err != nil {
		return "", false, err
	}
	email, err = cleanEmail(cmp.Or(offer.Email, email))
	if err != nil {
		return "", false, err
	}
	person, err := standingOf(ctx, s.db, offer.WorkspaceID, email)
	if err != nil {
		return "", false, err
	}
	if person.id != 0 {
		return s.joinWithAccount(ctx, from, invitation, email, password)
	}
	hash, err := hashNew(ctx, password)
	if err != nil {
		return "", false, err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		a, err := insertAccount(ctx, tx, account{email: email, password: hash})
		if err != nil {
			return err
		}
		if _, err := accept(ctx, tx, a, invitation, false); err != nil {
			return err
		}
		token, err = startSession(ctx, tx, a, from, false)
		return err
	})
	return token, true, err
}

func (s *Service) joinWithAccount(
	ctx context.Context, from Visitor, invitation, email, password string,
) (token string, joined bool, err error) {
	token, err = s.SignIn(ctx, from, email, password)
	if problem.Is(err, problem.KindUnauthenticated) {
		err = problem.Conflict("password", "is not that of the account which %s has already", email)
	}
	if err != nil {
		return "", false, err
	}
	session, err := s.Resume(ctx, token)
	if err != nil || session.Owes == Proof {
		return token, false, err
	}
	return token, true, s.Accept(ctx, session, invitation)
}

// Accept uses an invitation for the person who has signed in, and takes their session to its workspace.
func (s *Service) Accept(ctx context.Context, session Session, invitation string) error {
	if err := session.NeedProof(); err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		a, err := findAccount(ctx, tx, "id = $1", session.Member)
		if err != nil {
			return err
		}
		workspace, err := accept(ctx, tx, a, invitation, session.BySSO)
		if err != nil {
			return err
		}
		return enter(ctx, tx, session.ID, workspace)
	})
}

func accept(ctx context.Context, tx pgx.Tx, a account, invitation string, bySSO bool) (workspace int32, err error) {
	i, err := postgres.Row[Invitation](ctx, tx, errNoInvitation,
		`DELETE FROM invitations WHERE hash = $1 AND expires_at > now() RETURNING `+invitationColumns,
		hashOf(invitation))
	if err != nil {
		return 0, err
	}
	if i.Email != "" && i.Email != a.email {
		return 0, problem.Forbidden("the invitation is for %s, and you signed in as %s", i.Email, a.email)
	}
	added, err := addMembership(ctx, tx, a, i.WorkspaceID, i.Role, bySSO, "invited by "+i.CreatedBy)
	if err != nil || !added {
		return 0, cmp.Or(err, problem.Conflict("email", "is a member of this workspace already; sign in"))
	}
	// Each start of `pipit up` prints a link for the first user, and none may outlive the one that was used.
	_, err = tx.Exec(ctx, `
		DELETE FROM invitations WHERE email = $1 AND workspace_id = $2 OR $3 AND email = '' AND role = 'operator'`,
		a.email, i.WorkspaceID, i.Role == access.Operator && i.Email == "")
	return i.WorkspaceID, err
}

// addMembership does nothing if the person is in the workspace, or if that was removed.
//
// An admin of the person's other workspace must not come along. So the resets that such an admin may hold end here.
// And a password that the person has not just shown to know, which that admin may have set, does not reach this one.
func addMembership(
	ctx context.Context, tx pgx.Tx, a account, workspace int32, role access.Role, bySSO bool, why string,
) (added bool, err error) {
	inserted, err := tx.Exec(ctx, `
		INSERT INTO memberships (member_id, workspace_id, role, needs_sso, signed_in_at)
		SELECT $1, id, $3, $4, clock_timestamp() FROM workspaces WHERE id = $2 AND removed_at IS NULL FOR SHARE
		ON CONFLICT DO NOTHING`, a.id, workspace, role, bySSO && a.password != "")
	if err != nil || inserted.RowsAffected() == 0 {
		return false, err
	}
	// The links for the first user end with the first operator, whichever way that person has come.
	if _, err := tx.Exec(ctx, `
		WITH r AS (DELETE FROM resets WHERE member_id = $1)
		DELETE FROM invitations WHERE $2 AND email = '' AND role = 'operator'
			AND NOT EXISTS (SELECT FROM memberships WHERE role = 'operator' AND member_id <> $1)`,
		a.id, role == access.Operator); err != nil {
		return false, err
	}
	actor := access.Actor{Name: userName(a.email), Workspace: workspace}
	return true, actor.Record(ctx, tx, "member.joined", actor.Name, why)
}

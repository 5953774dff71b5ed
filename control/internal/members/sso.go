package members

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/members/sso"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// ToLink stands in place of an invitation's token, to link the provider's account to that of whoever has signed in.
const ToLink = "link"

// BeginSSO returns where to send the browser, and a secret that it must bring back in a cookie.
// An invitation's token, if given, is used once the provider has named the person.
func (s *Service) BeginSSO(ctx context.Context, invitation string) (location, attempt string, err error) {
	return s.provider.Begin(ctx, invitation)
}

// FinishSSO returns the token of a new session, or none if it has linked the present one's account. It also returns
// an invitation that must wait for the account's second factor.
func (s *Service) FinishSSO(
	ctx context.Context, present Session, from Visitor, back sso.Callback,
) (token, waiting string, err error) {
	who, invitation, err := s.provider.Finish(ctx, back)
	if err != nil {
		return "", "", err
	}
	if invitation == ToLink {
		return "", "", s.setSubject(ctx, present, who.Subject)
	}
	var refusal error // comes after the commit, which may have ended the person's last membership
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		a, err := accountOf(ctx, tx, who, invitation != "")
		if err != nil {
			return err
		}
		if invitation != "" {
			waiting, err = acceptUnlessGuarded(ctx, tx, a, invitation)
		}
		if err := cmp.Or(err, followProvider(ctx, tx, a, who)); err != nil {
			return err
		}
		token, err = signIn(ctx, tx, a, from, true, "single sign-on")
		if problem.Is(err, problem.KindForbidden) {
			refusal = notAMember(who)
			return dropUnusedAccount(ctx, tx, a.id)
		}
		return err
	})
	return token, waiting, cmp.Or(err, refusal)
}

func notAMember(who sso.Identity) error {
	return problem.Forbidden("%s is not a member here; ask an admin for an invitation", who.Email)
}

// accountOf finds or makes the person's account. An address is believed once, and only if it is verified. After that
// the subject counts, since providers reuse addresses.
func accountOf(ctx context.Context, tx pgx.Tx, who sso.Identity, invited bool) (account, error) {
	a, err := findAccount(ctx, tx, "subject = $1", who.Subject)
	if err != nil || a.id != 0 {
		return a, err
	}
	email, err := cleanEmail(who.Email)
	if err != nil {
		return a, problem.Forbidden("the provider gave no e-mail address")
	}
	a, err = findAccount(ctx, tx, "email = $1", email)
	switch {
	case err != nil:
		return a, err
	case a.id == 0 && (invited || who.MayJoin):
		return insertAccount(ctx, tx, account{email: email, subject: who.Subject})
	case a.id == 0:
		return a, notAMember(who)
	case a.subject != "":
		return a, problem.Forbidden("the account of %s is linked to another of the provider's", email)
	case !who.Verified:
		return a, problem.Forbidden("the provider has not verified %s; sign in with its password, "+
			"and link single sign-on under Your account", email)
	}
	_, err = tx.Exec(ctx, `UPDATE members SET subject = $2 WHERE id = $1`, a.id, who.Subject)
	return a, err
}

func acceptUnlessGuarded(ctx context.Context, tx pgx.Tx, a account, invitation string) (waiting string, err error) {
	var guarded bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM factors WHERE member_id = $1)`, a.id).Scan(&guarded)
	if err != nil || guarded {
		return invitation, err
	}
	_, err = accept(ctx, tx, a, invitation, true)
	return "", err
}

// followProvider gives the roles of the person's groups, and takes those of groups that they have left. Groups replace
// any role but that of an operator who was invited. A domain's role is only a start, which an admin can change.
func followProvider(ctx context.Context, tx pgx.Tx, a account, who sso.Identity) error {
	held, err := postgres.Rows[Member](ctx, tx, selectMembers+`WHERE m.id = $1`, a.id)
	groups := maps.Clone(who.FromGroups)
	for _, m := range held {
		role := groups[m.WorkspaceID]
		if m.Role == access.Operator && !m.FromGroups {
			delete(groups, m.WorkspaceID)
		} else if role != "" || m.FromGroups && groups != nil {
			err = cmp.Or(err, setRole(ctx, tx, access.System(m.WorkspaceID), m, role))
		}
	}
	if err := cmp.Or(err, addMemberships(ctx, tx, a, groups, "by a group")); err != nil {
		return err
	}
	// A password must not reach these, or it would outlast the person's place in the group.
	if _, err := tx.Exec(ctx, `
		UPDATE memberships SET from_groups = workspace_id = ANY($2), needs_sso = needs_sso OR workspace_id = ANY($2)
		WHERE member_id = $1`, a.id, slices.AppendSeq([]int32{}, maps.Keys(groups))); err != nil {
		return err
	}
	return addMemberships(ctx, tx, a, who.FromDomain, "by the address's domain")
}

func addMemberships(ctx context.Context, tx pgx.Tx, a account, roles sso.Roles, why string) error {
	for _, workspace := range slices.Sorted(maps.Keys(roles)) {
		if _, err := addMembership(ctx, tx, a, workspace, roles[workspace], true, why); err != nil {
			return err
		}
	}
	return nil
}

// Unlink takes single sign-on from an account that has a password too.
func (s *Service) Unlink(ctx context.Context, session Session) error {
	if !session.HasPassword || !s.Ways.Passwords {
		return problem.Conflict("", "single sign-on is your only way in")
	}
	return s.setSubject(ctx, session, "")
}

func (s *Service) setSubject(ctx context.Context, session Session, subject string) error {
	if err := session.NeedRecent(); err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		// Whoever has only the password must not put their own subject where it reaches more.
		set, err := tx.Exec(ctx, `
			UPDATE members SET subject = $2
			WHERE id = $1 AND NOT EXISTS (SELECT FROM memberships WHERE member_id = $1 AND needs_sso)`,
			session.Member, postgres.Null(subject))
		switch {
		case postgres.Code(err) == postgres.UniqueViolation:
			return problem.Conflict("", "that account of the provider's is linked to another here")
		case err != nil:
			return err
		case set.RowsAffected() == 0:
			return problem.Conflict("",
				"one of your workspaces is reached through single sign-on alone, so it must stay")
		}
		// Nor may a session that the former subject began reach what the next one does.
		_, err = tx.Exec(ctx, `
			WITH others AS (DELETE FROM sessions WHERE member_id = $1 AND id <> $2 AND by_sso)
			UPDATE sessions SET by_sso = false WHERE id = $2`, session.Member, session.ID)
		return cmp.Or(err, session.Record(ctx, tx, "member.changed", session.Name, "single sign-on"))
	})
}

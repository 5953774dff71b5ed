package members

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/origin"
)

const (
	// forgottenLifetime is that of a link which its owner has just asked for. One that is handed over lasts as
	// long as an invitation.
	forgottenLifetime = time.Hour
	// forgottenAnHour keeps a stranger from filling a member's mailbox.
	forgottenAnHour = 3
)

// ResetDraft asks for a reset.
type ResetDraft struct {
	Email string `json:"email"`
}

// Reset is a link that sets one person's new password.
type Reset struct {
	ID          int64     `json:"id" doc:"DELETE /v1/invitations/{id} withdraws it."`
	WorkspaceID int32     `json:"workspace_id"`
	Email       string    `json:"email"`
	ExpiresAt   time.Time `json:"expires_at"`
	URL         string    `json:"url" doc:"Shown this once."`
	Mailed      bool      `json:"mailed,omitempty" doc:"The mail server has taken the link."`
	MailError   string    `json:"mail_error,omitempty" doc:"Why it has not. The link works all the same."`

	role access.Role
}

var errNoReset = problem.NotFound("this link has been used, has expired or was withdrawn; ask for a new one")

// standing is where an address's account belongs, as seen from one workspace.
type standing struct {
	id              int64 // zero if there is none
	here, elsewhere bool
	// Its membership here, or else its oldest.
	workspace int32
	role      access.Role
}

func standingOf(ctx context.Context, db postgres.Querier, workspace int32, email string) (s standing, err error) {
	err = db.QueryRow(ctx, `
		SELECT m.id, r.workspace_id = $2, bool_or(r.workspace_id <> $2) OVER (), r.workspace_id, r.role
		FROM members m JOIN memberships r ON r.member_id = m.id WHERE m.email = $1
		ORDER BY r.workspace_id <> $2, r.created_at LIMIT 1`, email, workspace).
		Scan(&s.id, &s.here, &s.elsewhere, &s.workspace, &s.role)
	return s, postgres.IfNone(err, nil)
}

// Reset makes a link that works once, for seven days. Whoever has it can enter the account, so an admin gets one only
// for a person who is in no other workspace. The operator gets one for anybody.
func (s *Service) Reset(ctx context.Context, actor access.Actor, draft ResetDraft) (r Reset, err error) {
	email, err := cleanEmail(draft.Email)
	if err := cmp.Or(actor.Need(access.Admin), s.needPasswords(), err); err != nil {
		return r, err
	}
	r, err = s.newReset(ctx, actor, email, invitationLifetime, func(tx pgx.Tx, person standing) error {
		switch {
		case person.id != 0 && actor.Has(access.Operator):
			return nil
		case !person.here:
			return errNoMember
		case !actor.Has(person.role):
			return problem.Invalid("email", "is an operator's, and only an operator may give them a new password")
		case person.elsewhere:
			return problem.Forbidden(
				"%s also belongs to another workspace, so only an operator may reset their password", email)
		}
		return actor.CheckUnrevoked(ctx, tx)
	})
	if err == nil && s.Ways.Mail {
		r.Mailed, r.MailError = outcome(s.mailReset(ctx, r, "An admin has"))
	}
	return r, err
}

func (s *Service) newReset(
	ctx context.Context, actor access.Actor, email string, lifetime time.Duration, check func(pgx.Tx, standing) error,
) (r Reset, err error) {
	token := newToken()
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		if _, err := findAccount(ctx, tx, "email = $1", email); err != nil {
			return err
		}
		person, err := standingOf(ctx, tx, actor.Workspace, email)
		if err != nil {
			return err
		}
		if err := check(tx, person); err != nil {
			return err
		}
		r = Reset{WorkspaceID: person.workspace, Email: email, URL: s.URL + "/reset/" + token, role: person.role}
		if err := tx.QueryRow(ctx, `
			INSERT INTO resets (hash, member_id, workspace_id, created_by, expires_at) VALUES ($1, $2, $3, $4, $5)
			RETURNING id, expires_at`,
			hashOf(token), person.id, person.workspace, actor.Name, time.Now().Add(lifetime)).
			Scan(&r.ID, &r.ExpiresAt); err != nil {
			return err
		}
		inTheirs := actor
		inTheirs.Workspace = person.workspace
		return inTheirs.Record(ctx, tx, "member.reset", userName(email), "link made")
	})
	return r, err
}

// Forgot mails a reset to an address, if that has an account. Neither its result nor its time tells whether it has.
func (s *Service) Forgot(ctx context.Context, from Visitor, email string) error {
	email, err := cleanEmail(email)
	if !s.Ways.Mail {
		err = problem.NotFound("this Pipit sends no mail; ask an admin for a link")
	}
	if err := cmp.Or(s.needPasswords(), err); err != nil {
		return err
	}
	if s.failures.Limit > 0 {
		taken := s.limiter.Take(ctx, "forgot:"+origin.Network(from.Address).String(), s.failures)
		if !taken.Allowed {
			return &password.LimitError{Of: "requests", Seconds: taken.ResetSeconds()}
		}
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if err := s.mailForgotten(ctx, email); err != nil && !errors.Is(err, errNoMember) {
			slog.Warn("could not mail a link for a lost password", "error", err)
		}
	}()
	return nil
}

func (s *Service) mailForgotten(ctx context.Context, email string) error {
	actor := access.System(0)
	r, err := s.newReset(ctx, actor, email, forgottenLifetime, func(tx pgx.Tx, person standing) error {
		open, err := postgres.Value[int](ctx, tx, `SELECT count(*) FROM resets
			WHERE member_id = $1 AND created_by = $2 AND expires_at > now()`,
			person.id, actor.Name)
		if err == nil && (person.id == 0 || open >= forgottenAnHour) {
			return errNoMember
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.mailReset(ctx, r, "Someone, probably you, has")
}

// ResetFor returns whose password a token sets, without using it.
func (s *Service) ResetFor(ctx context.Context, token string) (email string, err error) {
	err = s.db.QueryRow(ctx, `
		SELECT email FROM resets r JOIN members m ON m.id = r.member_id WHERE hash = $1 AND expires_at > now()`,
		hashOf(token)).Scan(&email)
	return email, cmp.Or(postgres.IfNone(err, errNoReset), s.needPasswords())
}

// UseReset sets a password and returns the token of a session, which still owes the account's second factor.
// It shuts out whoever else had the account: it ends all sessions, and the link to the sign-in provider.
func (s *Service) UseReset(ctx context.Context, from Visitor, reset, wanted string) (token string, err error) {
	email, err := s.ResetFor(ctx, reset) // first, so that no hash is computed for a stranger
	if err != nil {
		return "", err
	}
	hash, err := hashNew(ctx, wanted)
	if err != nil {
		return "", err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		a, err := findAccount(ctx, tx, "email = $1", email)
		if err != nil {
			return err
		}
		used, err := tx.Exec(ctx, `DELETE FROM resets WHERE hash = $1 AND member_id = $2`, hashOf(reset), a.id)
		if err != nil || used.RowsAffected() == 0 {
			return cmp.Or(err, errNoReset)
		}
		if _, err := tx.Exec(ctx, `
			WITH reached AS (UPDATE memberships SET needs_sso = from_groups WHERE member_id = $1)
			UPDATE members SET subject = NULL
			WHERE id = $1 AND NOT EXISTS (SELECT FROM memberships WHERE member_id = $1 AND from_groups)`,
			a.id); err != nil {
			return err
		}
		if err := setPassword(ctx, tx, a.id, hash, 0); err != nil {
			return err
		}
		token, err = signIn(ctx, tx, a, from, false, "reset link")
		return err
	})
	return token, err
}

package members

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/origin"
)

const minPasswordRunes = 10

func (s *Service) needPasswords() error {
	if !s.Ways.Passwords {
		return problem.Forbidden("this Pipit has no passwords; use single sign-on")
	}
	return nil
}

func hashNew(ctx context.Context, given string) (string, error) {
	if utf8.RuneCountInString(given) < minPasswordRunes {
		return "", problem.Invalid("password", "needs %d characters or more", minPasswordRunes)
	}
	return password.Hash(ctx, given)
}

// rightHash returns the hash of an address's password if that is the given one, and otherwise nothing.
// It counts a wrong password in the same window as the API's wrong keys.
// All sign-ins have one queue, so that a rush of them does not hold up links' passwords.
func (s *Service) rightHash(ctx context.Context, from Visitor, email, given string) (string, error) {
	guess := password.Guess{Queue: "sign-in", Password: given}
	row := s.db.QueryRow(ctx, `SELECT coalesce((SELECT password FROM members WHERE email = $1), '')`, email)
	if err := cmp.Or(row.Scan(&guess.Hash), s.needPasswords()); err != nil {
		return "", err
	}
	if s.failures.Limit > 0 {
		guess.Limits = []password.Limit{{Window: "sign-in:" + origin.Network(from.Address).String(), Rate: s.failures}}
	}
	right, err := s.guesses.Check(ctx, guess)
	if !right {
		return "", err
	}
	return guess.Hash, err
}

// SignIn returns the token of a new session. An unknown address gets the same answer as a wrong password, as slowly.
func (s *Service) SignIn(ctx context.Context, from Visitor, email, given string) (token string, err error) {
	email, err = cleanEmail(email)
	if err != nil {
		return "", err
	}
	hash, err := s.rightHash(ctx, from, email, given)
	if err != nil {
		return "", err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		a, err := findAccount(ctx, tx, "email = $1", email)
		if err != nil || hash == "" || a.password != hash {
			return cmp.Or(err, problem.Unauthenticated("the address or the password is wrong"))
		}
		token, err = signIn(ctx, tx, a, from, false, "password")
		return err
	})
	return token, err
}

// ChangePassword sets the member's password.
func (s *Service) ChangePassword(ctx context.Context, session Session, from Visitor, current, wanted string) error {
	if err := session.NeedProof(); err != nil {
		return err
	}
	wrong := problem.Invalid("current", "is wrong")
	old, err := s.rightHash(ctx, from, session.Email, current)
	if err != nil || old == "" {
		return cmp.Or(err, wrong)
	}
	hash, err := hashNew(ctx, wanted)
	if err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		a, err := findAccount(ctx, tx, "id = $1", session.Member)
		if err != nil || a.password != old {
			return cmp.Or(err, wrong)
		}
		return cmp.Or(setPassword(ctx, tx, a.id, hash, session.ID),
			session.Record(ctx, tx, "member.changed", session.Name, "password"))
	})
}

// setPassword ends the account's resets, and all its sessions but one.
func setPassword(ctx context.Context, tx pgx.Tx, member int64, hash string, keptSession int64) error {
	_, err := tx.Exec(ctx, `
		WITH s AS (DELETE FROM sessions WHERE member_id = $1 AND id <> $3),
			r AS (DELETE FROM resets WHERE member_id = $1)
		UPDATE members SET password = $2 WHERE id = $1`, member, hash, keptSession)
	return err
}

package members

import (
	"context"
	"errors"
	"net/netip"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/origin"
)

const minPasswordRunes = 10

func hashNew(ctx context.Context, given string) (string, error) {
	if utf8.RuneCountInString(given) < minPasswordRunes {
		return "", problem.Invalid("password", "needs %d characters or more", minPasswordRunes)
	}
	return password.Hash(ctx, given)
}

// checkGuess counts a wrong password in the same window as the API's wrong keys.
// All sign-ins have one queue, so that a rush of them does not hold up links' passwords.
func (s *Service) checkGuess(ctx context.Context, from netip.Addr, hash, given string) (bool, error) {
	guess := password.Guess{Queue: "sign-in", Hash: hash, Password: given}
	if s.failures.Limit > 0 {
		guess.Limits = []password.Limit{{Window: "sign-in:" + origin.Network(from).String(), Rate: s.failures}}
	}
	return s.guesses.Check(ctx, guess)
}

// SignIn returns the token of a new session. An unknown address gets the same answer as a wrong password, as slowly.
func (s *Service) SignIn(ctx context.Context, from netip.Addr, email, given string) (token string, err error) {
	email, err = cleanEmail(email)
	if err != nil {
		return "", err
	}
	var hash string
	row := s.db.QueryRow(ctx, `SELECT coalesce((SELECT password FROM members WHERE email = $1), '')`, email)
	if err := row.Scan(&hash); err != nil {
		return "", err
	}
	right, err := s.checkGuess(ctx, from, hash, given)
	if err != nil {
		return "", err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		m, err := oneMember(ctx, tx,
			`SELECT `+memberColumns+` FROM members WHERE email = $1 AND password = $2 AND $3 FOR UPDATE`, email, hash, right)
		if errors.Is(err, pgx.ErrNoRows) {
			return problem.Unauthenticated("the address or the password is wrong")
		} else if err != nil {
			return err
		}
		token, err = startSession(ctx, tx, m, "member.signed_in", "password")
		return err
	})
	return token, err
}

// ChangePassword sets the member's password, and ends their other sessions.
func (s *Service) ChangePassword(ctx context.Context, session Session, from netip.Addr, current, wanted string) error {
	var hash string
	row := s.db.QueryRow(ctx, `SELECT password FROM members WHERE id = $1`, session.member)
	if err := row.Scan(&hash); err != nil {
		return err
	}
	right, err := s.checkGuess(ctx, from, hash, current)
	if err != nil {
		return err
	}
	if !right {
		return problem.Invalid("current", "is wrong")
	}
	hash, err = hashNew(ctx, wanted)
	if err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `
			WITH ended AS (DELETE FROM sessions WHERE member_id = $1 AND hash <> $3)
			UPDATE members SET password = $2 WHERE id = $1`, session.member, hash, session.hash); err != nil {
			return err
		}
		return session.Record(ctx, tx, "member.changed", session.Name, "password")
	})
}

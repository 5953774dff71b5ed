package members

import (
	"context"
	"net/mail"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// account is a person, in however many workspaces. The zero account is nobody's.
type account struct {
	id                       int64
	email, password, subject string
}

func userName(email string) string { return "user:" + email }

// findAccount locks the account that meets a condition on $1, until the transaction ends.
// All that changes a person's credentials or memberships takes this lock first.
func findAccount[Key string | int64](ctx context.Context, tx pgx.Tx, condition string, key Key) (a account, err error) {
	err = tx.QueryRow(ctx, `SELECT id, email, password, coalesce(subject, '') FROM members
		WHERE `+condition+` FOR UPDATE`, key).Scan(&a.id, &a.email, &a.password, &a.subject)
	return a, postgres.IfNone(err, nil)
}

func insertAccount(ctx context.Context, tx pgx.Tx, a account) (account, error) {
	err := tx.QueryRow(ctx, `INSERT INTO members (email, password, subject) VALUES ($1, $2, $3) RETURNING id`,
		a.email, a.password, postgres.Null(a.subject)).Scan(&a.id)
	if postgres.Code(err) == postgres.UniqueViolation {
		err = problem.Conflict("email", "has an account already; sign in, or join with another address")
	}
	return a, err
}

// cleanEmail returns an address in its stored form.
func cleanEmail(text string) (string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if parsed, err := mail.ParseAddress(text); err != nil || parsed.Address != text {
		return "", problem.Invalid("email", "must be an address such as name@example.com")
	}
	return text, problem.CheckText("email", text, 254)
}

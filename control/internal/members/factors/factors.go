// Package factors keeps people's second factors: passkeys, authenticator apps and recovery codes.
package factors

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/encryption"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

const maxFactors = 10

// The kinds of factor.
const (
	App     = "app"
	Passkey = "passkey"
)

// Service is safe for concurrent use.
type Service struct {
	DB *postgres.DB
	// Keys, unless nil, encrypts the keys of authenticator apps.
	Keys *encryption.Keys
}

// Factor describes one to its owner.
type Factor struct {
	ID         int64
	Kind, Name string
	CreatedAt  time.Time
	UsedAt     *time.Time
}

// Held is all that a person has.
type Held struct {
	Factors       []Factor
	RecoveryCodes int64
}

// Has reports whether there is a factor of the kind.
func (h Held) Has(kind string) bool {
	return slices.ContainsFunc(h.Factors, func(f Factor) bool { return f.Kind == kind })
}

// List also answers a session that has yet to show a factor, so that it can be offered those that there are.
func (s *Service) List(ctx context.Context, session members.Session) (h Held, err error) {
	h.Factors, err = postgres.Rows[Factor](ctx, s.DB,
		`SELECT id, kind, name, created_at, used_at FROM factors WHERE member_id = $1 ORDER BY id`, session.Member)
	if err != nil {
		return h, err
	}
	err = s.DB.QueryRow(ctx, `SELECT count(*) FROM recovery_codes WHERE member_id = $1`, session.Member).
		Scan(&h.RecoveryCodes)
	return h, err
}

// change runs work under the account's lock, with the number of its factors.
func (s *Service) change(
	ctx context.Context, session members.Session, detail string, work func(tx pgx.Tx, held int) error,
) error {
	if err := session.NeedRecent(); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM members WHERE id = $1 FOR UPDATE`, session.Member); err != nil {
			return err
		}
		var held int
		var proven bool
		err := tx.QueryRow(ctx, `SELECT (SELECT count(*) FROM factors WHERE member_id = $1), proven
			FROM sessions WHERE id = $2`,
			session.Member, session.ID).Scan(&held, &proven)
		if errors.Is(err, pgx.ErrNoRows) || held > 0 && !proven { // another session has just added the first
			return problem.Unauthenticated("sign in again")
		}
		return cmp.Or(err, work(tx, held), session.Record(ctx, tx, "member.changed", session.Name, detail))
	})
}

// add returns recovery codes with a person's first factor, which also ends their other sessions.
func (s *Service) add(
	ctx context.Context, session members.Session, kind, name string, secret []byte, step int64,
) (codes []string, err error) {
	if err := problem.CheckName("name", name); err != nil {
		return nil, err
	}
	err = s.change(ctx, session, "second factor added", func(tx pgx.Tx, held int) error {
		if held >= maxFactors {
			return problem.Conflict("", "you have the most second factors that an account can have, %d", maxFactors)
		}
		_, err := tx.Exec(ctx, `
			WITH others AS (DELETE FROM sessions WHERE member_id = $1 AND id <> $2 AND NOT proven),
				own AS (UPDATE sessions SET proven = true, challenge = NULL WHERE id = $2)
			INSERT INTO factors (member_id, kind, name, secret, last_step) VALUES ($1, $3, $4, $5, $6)`,
			session.Member, session.ID, kind, name, secret, step)
		if err == nil && held == 0 {
			codes, err = replaceRecoveryCodes(ctx, tx, session.Member)
		}
		return err
	})
	return codes, err
}

// Remove takes a factor away, unless it is the last of a person whose workspace requires one.
func (s *Service) Remove(ctx context.Context, session members.Session, id int64) error {
	return s.change(ctx, session, "second factor removed", func(tx pgx.Tx, held int) error {
		removed, err := tx.Exec(ctx, `DELETE FROM factors WHERE id = $1 AND member_id = $2`, id, session.Member)
		if err != nil || removed.RowsAffected() == 0 {
			return cmp.Or(err, problem.NotFound("there is no such second factor"))
		}
		if held > 1 {
			return nil
		}
		var requiring string
		err = tx.QueryRow(ctx, `
			WITH codes AS (DELETE FROM recovery_codes WHERE member_id = $1)
			SELECT coalesce(min(name), '')
			FROM memberships JOIN workspaces w ON w.id = workspace_id OR role = 'operator'
			WHERE member_id = $1 AND settings->>'require_second_factor' = 'true'`, session.Member).Scan(&requiring)
		if requiring != "" {
			return problem.Conflict("", "the workspace %s requires a second factor; add another first", requiring)
		}
		return err
	})
}

// Clear is the operator's help for a member who has lost every factor and recovery code. It ends their sessions.
func (s *Service) Clear(ctx context.Context, actor access.Actor, member int64) error {
	if err := actor.Need(access.Operator); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		email, err := postgres.Value[string](ctx, tx, `
			WITH m AS (
					UPDATE members SET wrong_codes = 0 WHERE id = $1
					AND EXISTS (SELECT FROM memberships WHERE member_id = $1 AND workspace_id = $2)
					RETURNING id, email),
				f AS (DELETE FROM factors USING m WHERE member_id = m.id),
				c AS (DELETE FROM recovery_codes USING m WHERE member_id = m.id),
				s AS (DELETE FROM sessions USING m WHERE member_id = m.id)
			SELECT email FROM m`, member, actor.Workspace)
		if err != nil {
			return postgres.IfNone(err, problem.NotFound("there is no such member"))
		}
		return actor.Record(ctx, tx, "member.changed", "user:"+email, "second factors cleared")
	})
}

// prove notes that the session has shown a factor, which is zero for a recovery code.
func prove(ctx context.Context, db postgres.Querier, session members.Session, factor int64) error {
	_, err := db.Exec(ctx, `
		WITH m AS (UPDATE members SET wrong_codes = 0 WHERE id = $1),
			f AS (UPDATE factors SET used_at = now() WHERE id = $3)
		UPDATE sessions SET proven = true WHERE id = $2`, session.Member, session.ID, factor)
	return err
}

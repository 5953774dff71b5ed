package members

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
)

// SessionLifetime is how long a sign-in lasts.
const SessionLifetime = 30 * 24 * time.Hour

// Session is a member who has signed in, in the workspace that they are looking at.
type Session struct {
	access.Actor
	Email         string
	WorkspaceName string
	HasPassword   bool

	member int64
	hash   []byte
}

func startSession(ctx context.Context, tx pgx.Tx, m Member, action, detail string) (string, error) {
	token := newToken()
	if _, err := tx.Exec(ctx, `
		WITH seen AS (UPDATE members SET signed_in_at = now() WHERE id = $2)
		INSERT INTO sessions (hash, member_id, expires_at) VALUES ($1, $2, $3)`,
		hashOf(token), m.ID, time.Now().Add(SessionLifetime)); err != nil {
		return "", err
	}
	return token, m.Actor().Record(ctx, tx, action, m.Actor().Name, detail)
}

// Resume returns a token's session. It reads the role afresh, so a change counts at once.
func (s *Service) Resume(ctx context.Context, token string) (Session, error) {
	var m Member
	session := Session{hash: hashOf(token)}
	err := s.db.QueryRow(ctx, `
		SELECT m.id, m.email, m.role, m.password <> '', w.id, w.name FROM sessions s JOIN members m ON m.id = s.member_id
		JOIN workspaces w ON w.id = coalesce(CASE m.role WHEN 'operator' THEN s.workspace_id END, m.workspace_id)
		WHERE s.hash = $1 AND s.expires_at > now()`, session.hash).
		Scan(&m.ID, &m.Email, &m.Role, &session.HasPassword, &m.WorkspaceID, &session.WorkspaceName)
	if errors.Is(err, pgx.ErrNoRows) {
		return Session{}, problem.Unauthenticated("sign in first")
	}
	session.Actor, session.Email, session.member = m.Actor(), m.Email, m.ID
	return session, err
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, session Session) error {
	_, err := s.db.Exec(ctx, `DELETE FROM sessions WHERE hash = $1`, session.hash)
	return err
}

// Switch takes an operator's session to another workspace.
func (s *Service) Switch(ctx context.Context, session Session, workspace int32) error {
	if err := session.Need(access.Operator); err != nil {
		return err
	}
	moved, err := s.db.Exec(ctx, `UPDATE sessions SET workspace_id = w.id FROM workspaces w WHERE hash = $1 AND w.id = $2`,
		session.hash, workspace)
	if err == nil && moved.RowsAffected() == 0 {
		return problem.NotFound("there is no such workspace")
	}
	return err
}

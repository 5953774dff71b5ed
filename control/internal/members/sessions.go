package members

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/agent"
)

const (
	// SessionLifetime is how long a sign-in lasts.
	SessionLifetime = 30 * 24 * time.Hour
	// recent is how long after a sign-in its second factor can be shown, and the ways of signing in be changed.
	recent = 15 * time.Minute
)

// Step is what a session must do before it has its role.
type Step int

// The steps.
const (
	Nothing   Step = iota
	Proof          // show one of the account's second factors
	Enrolment      // add one, since a workspace requires it
)

// Session is a person who has signed in, in the workspace that they are looking at.
// While it owes a step it has no role.
type Session struct {
	access.Actor
	ID, Member           int64
	Email, WorkspaceName string
	Owes                 Step
	// RequiredBy names the workspace that requires a second factor, if one does. For an operator it can be any,
	// since that role acts on all of them from wherever it is.
	RequiredBy string
	// Workspaces is how many the person belongs to.
	Workspaces int
	// BySSO is of this sign-in, and the other two of the account.
	BySSO, HasPassword, HasSSO bool
	// Recent says that the person has only just signed in.
	Recent bool
}

var errSignIn = problem.Unauthenticated("sign in first")

// NeedProof refuses a session that has not shown the account's second factor.
func (s Session) NeedProof() error {
	if s.Member == 0 || s.Owes == Proof {
		return errSignIn
	}
	return nil
}

// NeedRecent keeps whoever finds an open browser from adding a way in of their own.
func (s Session) NeedRecent() error {
	if !s.Recent {
		return problem.Forbidden("to change how you sign in, sign out and in again first")
	}
	return s.NeedProof()
}

// startSession begins in the workspace that the person was last in.
func startSession(ctx context.Context, tx pgx.Tx, a account, from Visitor, bySSO bool) (string, error) {
	token, userAgent := newToken(), []byte(from.UserAgent)
	_, system := agent.Platform(userAgent)
	browser := cmp.Or(agent.Browser(userAgent), "unknown") + " on " + cmp.Or(system, "unknown")
	started, err := tx.Exec(ctx, `
		WITH entered AS (
			UPDATE memberships SET signed_in_at = clock_timestamp() WHERE member_id = $2 AND workspace_id = (
				SELECT workspace_id FROM memberships WHERE member_id = $2 AND ($3 OR NOT needs_sso)
				ORDER BY signed_in_at DESC NULLS LAST, created_at LIMIT 1)
			RETURNING workspace_id)
		INSERT INTO sessions (hash, member_id, by_sso, browser, expires_at, workspace_id)
		SELECT $1, $2, $3, $4, $5, workspace_id FROM entered`,
		hashOf(token), a.id, bySSO, browser, time.Now().Add(SessionLifetime))
	if err == nil && started.RowsAffected() == 0 {
		err = problem.Forbidden("your workspaces are reached through single sign-on alone")
	}
	return token, err
}

// signIn is startSession with an entry in the audit log.
func signIn(ctx context.Context, tx pgx.Tx, a account, from Visitor, bySSO bool, how string) (string, error) {
	token, err := startSession(ctx, tx, a, from, bySSO)
	if err != nil {
		return "", err
	}
	actor := access.Actor{Name: userName(a.email)}
	err = tx.QueryRow(ctx, `SELECT workspace_id FROM sessions WHERE hash = $1`, hashOf(token)).Scan(&actor.Workspace)
	return token, cmp.Or(err, actor.Record(ctx, tx, "member.signed_in", actor.Name, how))
}

// Resume returns a token's session. It reads the role afresh, so a change counts at once.
func (s *Service) Resume(ctx context.Context, token string) (Session, error) {
	var (
		session                  Session
		proven, hasFactor, stale bool
	)
	err := s.db.QueryRow(ctx, `
		SELECT s.id, s.by_sso, s.proven, s.created_at > now() - $3::interval,
			coalesce(s.seen_at < now() - interval '5 minutes', true),
			m.id, m.email, m.password <> '', m.subject IS NOT NULL, EXISTS (SELECT FROM factors WHERE member_id = m.id),
			(SELECT count(*) FROM memberships WHERE member_id = m.id), r.role, w.id, w.name,
			coalesce(CASE WHEN w.settings->>'require_second_factor' = 'true' THEN w.name WHEN r.role = 'operator' THEN
				(SELECT min(name) FROM workspaces WHERE settings->>'require_second_factor' = 'true') END, '')
		FROM sessions s JOIN members m ON m.id = s.member_id
		CROSS JOIN LATERAL (
			SELECT workspace_id, role FROM memberships WHERE member_id = m.id AND (s.by_sso OR NOT needs_sso)
			ORDER BY role <> 'operator', workspace_id <> s.workspace_id, created_at LIMIT 1) r
		JOIN workspaces w ON w.id = coalesce(CASE r.role WHEN 'operator' THEN s.workspace_id END, r.workspace_id)
		WHERE s.hash = $1 AND s.expires_at > now() AND (s.by_sso OR $2)`, hashOf(token), s.Ways.Passwords, recent).
		Scan(&session.ID, &session.BySSO, &proven, &session.Recent, &stale,
			&session.Member, &session.Email, &session.HasPassword, &session.HasSSO, &hasFactor,
			&session.Workspaces, &session.Role, &session.Workspace, &session.WorkspaceName, &session.RequiredBy)
	session.Name = userName(session.Email)
	switch {
	case errors.Is(err, pgx.ErrNoRows), hasFactor && !proven && !session.Recent:
		return Session{}, errSignIn
	case err != nil:
		return Session{}, err
	case hasFactor && !proven:
		session.Owes, session.Role = Proof, ""
	case session.RequiredBy != "" && !hasFactor:
		session.Owes, session.Role = Enrolment, ""
	}
	if stale {
		_, err = s.db.Exec(ctx, `UPDATE sessions SET seen_at = now() WHERE id = $1`, session.ID)
	}
	if postgres.IsReadOnly(err) { // the session must still read
		return session, nil
	}
	return session, err
}

// Device is one of a person's sessions.
type Device struct {
	ID        int64
	Browser   string
	BySSO     bool
	CreatedAt time.Time
	SeenAt    time.Time // to five minutes
}

// Devices lists the person's hundred latest sessions.
func (s *Service) Devices(ctx context.Context, session Session) ([]Device, error) {
	if err := session.NeedProof(); err != nil {
		return nil, err
	}
	return postgres.Rows[Device](ctx, s.db, `
		SELECT id, browser, by_sso, created_at, coalesce(seen_at, created_at) AS seen FROM sessions
		WHERE member_id = $1 AND expires_at > now() ORDER BY id <> $2, seen DESC LIMIT 100`, session.Member, session.ID)
}

// SignOut ends the session.
func (s *Service) SignOut(ctx context.Context, session Session) error {
	_, err := s.db.Exec(ctx, `DELETE FROM sessions WHERE id = $1`, session.ID)
	return err
}

// EndOthers ends another of the person's sessions, or with zero all of them.
func (s *Service) EndOthers(ctx context.Context, session Session, id int64) error {
	if err := session.NeedProof(); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, `DELETE FROM sessions WHERE member_id = $1 AND id <> $2 AND $3::bigint IN (0, id)`,
		session.Member, session.ID, id)
	return err
}

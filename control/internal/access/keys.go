package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// KeyDraft asks for a key.
type KeyDraft struct {
	Name        string     `json:"name"`
	WorkspaceID int32      `json:"workspace_id,omitempty" doc:"The caller's own unless set."`
	Role        Role       `json:"role,omitempty" enum:"viewer,editor,admin" doc:"editor unless set."`
	ExpiresAt   *time.Time `json:"expires_at,omitempty"`
	Limits
}

// Key describes an API key.
type Key struct {
	ID          int64      `json:"id"`
	WorkspaceID int32      `json:"workspace_id"`
	Name        string     `json:"name"`
	Role        Role       `json:"role" enum:"viewer,editor,admin"`
	Prefix      string     `json:"prefix" doc:"The key's first characters, to know it by."`
	CreatedBy   string     `json:"created_by"`
	CreatedAt   time.Time  `json:"created_at"`
	ExpiresAt   *time.Time `json:"expires_at"`
	LastUsedAt  *time.Time `json:"last_used_at" doc:"To the minute."`
	Limits      *Limits    `json:"limits,omitempty"`
	Secret      string     `json:"key,omitempty" db:"-" doc:"Shown once, when the key is made."`
}

const keyColumns = `id, workspace_id, name, role, prefix, created_by, created_at, expires_at, last_used_at, limits`

// CreateKey makes a key. Only its hash is kept.
func (s *Service) CreateKey(ctx context.Context, actor Actor, draft KeyDraft) (key Key, err error) {
	draft.Role = cmp.Or(draft.Role, Editor)
	err = cmp.Or(actor.Need(Admin), problem.CheckName("name", draft.Name), draft.Role.CheckGrantable())
	if err != nil {
		return key, err
	}
	switch end := draft.ExpiresAt; {
	case end == nil:
	case !end.After(time.Now()):
		return key, problem.Invalid("expires_at", "is in the past")
	case end.Year() > 9000: // in another zone, 9999 could be a year that JSON cannot hold
		return key, problem.Invalid("expires_at",
			"must be in the year 9000 at the latest; leave it out for a key that never ends")
	}
	actor, err = s.Enter(ctx, actor, draft.WorkspaceID)
	if err != nil {
		return key, err
	}
	if err := s.checkLimits(ctx, actor, draft.Role, &draft.Limits); err != nil {
		return key, err
	}
	secret := "pipit_" + strings.ToLower(rand.Text()+rand.Text())
	hash := sha256.Sum256([]byte(secret))
	stored, limits, detail := hash[:], (*Limits)(nil), string(draft.Role)
	if draft.isSet() {
		stored, limits, detail = limitedHash(hash), &draft.Limits, fmt.Sprintf("%s; %s", detail, draft.Limits)
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		if err := actor.CheckUnrevoked(ctx, tx); err != nil {
			return err
		}
		key, err = postgres.Row[Key](ctx, tx, pgx.ErrNoRows, `
			INSERT INTO api_keys (workspace_id, name, role, hash, prefix, created_by, expires_at, limits)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING `+keyColumns,
			actor.Workspace, draft.Name, draft.Role, stored, secret[:12], actor.Name, draft.ExpiresAt, limits)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "key.created", keyName(key.ID), fmt.Sprintf("%s (%s)", key.Name, detail))
	})
	key.Secret = secret
	return key, err
}

// Keys lists the workspace's keys that are not revoked.
func (s *Service) Keys(ctx context.Context, actor Actor, request page.Request) (page.Of[Key], error) {
	if err := actor.Need(Admin); err != nil {
		return page.Of[Key]{}, err
	}
	return page.Query(ctx, s.db, request, 0, func(k Key) int64 { return k.ID }, `
		SELECT `+keyColumns+` FROM api_keys
		WHERE workspace_id = $3 AND id > $1 AND revoked_at IS NULL ORDER BY id LIMIT $2`, actor.Workspace)
}

// RevokeKey ends a key, on every instance within a second. The operator can end any workspace's.
func (s *Service) RevokeKey(ctx context.Context, actor Actor, id int64) error {
	if err := actor.Need(Admin); err != nil {
		return err
	}
	defer s.Forget()
	return s.db.Tx(ctx, func(tx pgx.Tx) error { return revoke(ctx, tx, actor, id) })
}

func revoke(ctx context.Context, tx pgx.Tx, actor Actor, id int64) error {
	var name string
	err := tx.QueryRow(ctx, `
		UPDATE api_keys SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL AND (workspace_id = $2 OR $3)
		RETURNING workspace_id, name`, id, actor.Workspace, actor.Has(Operator)).Scan(&actor.Workspace, &name)
	if err != nil {
		return postgres.IfNone(err, problem.NotFound("there is no such key"))
	}
	return actor.Record(ctx, tx, "key.revoked", keyName(id), name)
}

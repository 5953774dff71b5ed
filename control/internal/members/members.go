package members

import (
	"cmp"
	"context"
	"errors"
	"net/mail"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

// Member is a person who can sign in.
type Member struct {
	ID          int64       `json:"id"`
	Email       string      `json:"email"`
	WorkspaceID int32       `json:"workspace_id"`
	Role        access.Role `json:"role" enum:"viewer,editor,admin,operator"`
	CreatedAt   time.Time   `json:"created_at"`
	SignedInAt  *time.Time  `json:"signed_in_at"`
}

const memberColumns = `id, email, workspace_id, role, created_at, signed_in_at`

// Actor returns the member in their own workspace.
func (m Member) Actor() access.Actor {
	return access.Actor{Name: "user:" + m.Email, Workspace: m.WorkspaceID, Role: m.Role}
}

func oneMember(ctx context.Context, tx pgx.Tx, sql string, args ...any) (Member, error) {
	rows, _ := tx.Query(ctx, sql, args...)
	return pgx.CollectOneRow(rows, pgx.RowToStructByPos[Member])
}

// cleanEmail returns an address in its stored form.
func cleanEmail(text string) (string, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if parsed, err := mail.ParseAddress(text); err != nil || parsed.Address != text {
		return "", problem.Invalid("email", "must be an address such as name@example.com")
	}
	return text, problem.CheckText("email", text, 254)
}

// checkGrant refuses a role that the actor may not give.
func checkGrant(actor access.Actor, role access.Role) error {
	if role == access.Operator {
		return actor.Need(access.Operator)
	}
	return cmp.Or(actor.Need(access.Admin), role.CheckGrantable())
}

// List returns the workspace's members, oldest first.
func (s *Service) List(ctx context.Context, actor access.Actor, request page.Request) (page.Of[Member], error) {
	if err := actor.Need(access.Admin); err != nil {
		return page.Of[Member]{}, err
	}
	return page.Query(ctx, s.db, request, 0, func(m Member) int64 { return m.ID },
		`SELECT `+memberColumns+` FROM members WHERE workspace_id = $3 AND id > $1 ORDER BY id LIMIT $2`, actor.Workspace)
}

// SetRole changes another member's role, from their next request on.
func (s *Service) SetRole(ctx context.Context, actor access.Actor, id int64, role access.Role) error {
	if err := checkGrant(actor, role); err != nil {
		return err
	}
	return s.change(ctx, actor, id, func(tx pgx.Tx, m Member) error {
		if _, err := tx.Exec(ctx, `UPDATE members SET role = $2 WHERE id = $1`, id, role); err != nil {
			return err
		}
		return actor.Record(ctx, tx, "member.changed", m.Actor().Name, string(role))
	})
}

// Remove ends another member's access and sessions. Their links stay.
func (s *Service) Remove(ctx context.Context, actor access.Actor, id int64) error {
	return s.change(ctx, actor, id, func(tx pgx.Tx, m Member) error {
		if _, err := tx.Exec(ctx, `DELETE FROM members WHERE id = $1`, id); err != nil {
			return err
		}
		return actor.Record(ctx, tx, "member.removed", m.Actor().Name, "")
	})
}

// change also withdraws the invitations by and for the member, by which they could get the old role back.
func (s *Service) change(ctx context.Context, actor access.Actor, id int64, work func(pgx.Tx, Member) error) error {
	if err := actor.Need(access.Admin); err != nil {
		return err
	}
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		m, err := oneMember(ctx, tx,
			`SELECT `+memberColumns+` FROM members WHERE id = $1 AND workspace_id = $2 FOR UPDATE`, id, actor.Workspace)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return problem.NotFound("there is no such member")
		case err != nil:
			return err
		case m.Actor().Name == actor.Name:
			return problem.Forbidden("you cannot change your own access; ask another admin")
		case !actor.Has(m.Role):
			return problem.Forbidden("only an operator may change an operator")
		}
		if _, err := tx.Exec(ctx, `DELETE FROM invitations WHERE created_by = $1 OR email = $2 AND workspace_id = $3`,
			m.Actor().Name, m.Email, m.WorkspaceID); err != nil {
			return err
		}
		return work(tx, m)
	})
}

package links

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/etag"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/behaviour"
)

// Restored is a link that has the settings of an earlier version.
type Restored struct {
	View
	Notes []string `json:"notes" nullable:"false" doc:"What did not come back, and what keeps visitors out."`
}

// Restore gives a link the settings of an earlier version. Its password stays as it is.
func (s *Service) Restore(ctx context.Context, actor access.Actor, ref Ref, version int32) (r Restored, err error) {
	l, err := s.Living(ctx, actor, ref)
	err = cmp.Or(actor.Need(access.Editor), err)
	if err != nil {
		return r, err
	}
	if err := etag.Check(ctx, versionTag(l.Version)); err != nil {
		return r, err
	}
	if uint32(version) == l.Version {
		r.View, err = s.view(ctx, l)
		r.Notes = []string{"That version is the current one, so nothing changed."}
		return r, err
	}
	rows, _ := s.db.Query(ctx, selectRevisions+`version = $3`, l.Code, l.Domain, version)
	then, err := pgx.CollectOneRow(rows, scanRevision)
	if err != nil {
		return r, postgres.IfNone(err, problem.Invalid("version", "%d is not in the link's history", version))
	}
	var passwordNote string
	r.View, err = s.edit(ctx, actor, ref, "link.restored", s.applyShared, func(l *Link) error {
		passwordNote = then.PasswordNote(l)
		l.Settings = then.Settings
		l.Rules = behaviour.WithIDs(then.Rules) // a copy, which check may write to
		return nil
	})
	r.Notes = []string{}
	if passwordNote != "" {
		r.Notes = append(r.Notes, passwordNote)
	}
	if r.Status != StatusActive {
		status := strings.ReplaceAll(r.Status, "_", " ")
		r.Notes = append(r.Notes, "The link is "+status+", so visitors do not reach its destination.")
	}
	return r, err
}

// PasswordNote says how the link differs from the revision after a restore, or nothing if it does not.
func (r *Revision) PasswordNote(l *Link) string {
	switch protected := l.PasswordHash != ""; {
	case r.mark == nil && protected:
		return "The link keeps today's password. It is not recorded which one that version had, if any."
	case r.mark == nil:
		return "The link stays without a password. It is not recorded whether that version had one."
	case *r.mark == l.passwordMark():
		return ""
	case !protected:
		return "A restore does not bring back that version's password: the link has none until you set one."
	case *r.mark == "":
		return "A restore keeps today's password, although that version had none."
	}
	return "A restore keeps today's password, not that version's."
}

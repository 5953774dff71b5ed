package links

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
)

// Revision is a link's settings as one edit left them. Passwords are not kept.
type Revision struct {
	Version uint32    `json:"version"`
	At      time.Time `json:"at"`
	Author  string    `json:"author"`
	Current bool      `json:"current"`
	Settings
}

func (l *Link) revision() Revision {
	return Revision{l.Version, *cmp.Or(l.UpdatedAt, &l.CreatedAt), cmp.Or(l.UpdatedBy, l.CreatedBy), true, l.Settings}
}

// queueHistory keeps the versions that were replaced, and drops all of the links that were deleted.
func queueHistory(batch *pgx.Batch, replaced, deleted []*Link) {
	if len(replaced) > 0 {
		codes, domains := linkkey.Columns(Keys(replaced))
		batch.Queue(`
			INSERT INTO link_history (code, domain_id, version, at, author, settings)
			SELECT code, domain_id, version, at, author, settings::json
			FROM unnest($1::text[], $2::integer[], $3::integer[], $4::timestamptz[], $5::text[], $6::text[])
			AS h(code, domain_id, version, at, author, settings)`,
			codes, domains, column(replaced, func(l *Link) int32 { return int32(l.Version) }),
			column(replaced, func(l *Link) pgtype.Timestamptz { return timestamp(cmp.Or(l.UpdatedAt, &l.CreatedAt)) }),
			column(replaced, func(l *Link) string { return cmp.Or(l.UpdatedBy, l.CreatedBy) }),
			column(replaced, func(l *Link) string { return string(mustJSON(&l.Settings)) }))
	}
	if len(deleted) > 0 {
		codes, domains := linkkey.Columns(Keys(deleted))
		batch.Queue(`DELETE FROM link_history h USING unnest($1::text[], $2::integer[]) AS k(code, domain_id)
			WHERE h.code = k.code AND h.domain_id = k.domain_id`, codes, domains)
	}
}

// History lists a link's versions, from the current one back.
func (s *Service) History(
	ctx context.Context, actor access.Actor, ref Ref, request page.Request,
) (list page.Of[Revision], err error) {
	l, err := s.Living(ctx, actor, ref)
	if err != nil {
		return list, err
	}
	before, err := page.Decode(request.Cursor, int32(math.MaxInt32))
	if err != nil {
		return list, err
	}
	var revisions []Revision
	if request.Cursor == "" {
		revisions, before = append(revisions, l.revision()), int32(l.Version)
	}
	rows, _ := s.db.Query(ctx, `
		SELECT version, at, author, settings FROM link_history WHERE code = $1 AND domain_id = $2 AND version < $3
		ORDER BY version DESC LIMIT $4`,
		l.Code, l.Domain, before, request.Limit+1)
	revisions, err = pgx.AppendRows(revisions, rows, func(row pgx.CollectableRow) (r Revision, err error) {
		err = row.Scan(&r.Version, &r.At, &r.Author, &r.Settings)
		return r, err
	})
	return page.Cut(revisions, request.Limit, func(r Revision) uint32 { return r.Version }), err
}

// Restore gives a link the settings of an earlier version. Its password stays as it is.
func (s *Service) Restore(ctx context.Context, actor access.Actor, ref Ref, version int32) (View, error) {
	l, err := s.Living(ctx, actor, ref)
	err = cmp.Or(actor.Need(access.Editor), err)
	if err != nil {
		return View{}, err
	}
	if uint32(version) == l.Version {
		return s.view(ctx, l)
	}
	var settings []byte
	err = s.db.QueryRow(ctx, `SELECT settings FROM link_history WHERE code = $1 AND domain_id = $2 AND version = $3`,
		l.Code, l.Domain, version).Scan(&settings)
	if errors.Is(err, pgx.ErrNoRows) {
		err = problem.Invalid("version", "%d is not in the link's history", version)
	}
	if err != nil {
		return View{}, err
	}
	return s.edit(ctx, actor, ref, "link.restored", func(l *Link) error {
		l.Settings = Settings{}
		return json.Unmarshal(settings, &l.Settings)
	})
}

package links

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Revision is a link's settings as one edit left them. Passwords are not kept.
type Revision struct {
	Version   uint32    `json:"version"`
	At        time.Time `json:"at"`
	Author    string    `json:"author"`
	Current   bool      `json:"current"`
	Protected *bool     `json:"protected" doc:"It had a password. Null if that was not recorded."`
	Changed   []string  `json:"changed" nullable:"false" doc:"The settings, and 'password', that differ from before."`
	Settings
	// Previous is the version before, even on a page's last entry. It is nil for the first.
	Previous *Revision `json:"-"`
	mark     *string   // of its password
}

// passwordMark tells the link's password from any other that it has had. Without the salt it reveals nothing.
func (l *Link) passwordMark() string {
	if l.PasswordHash == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(l.PasswordHash))
	return hex.EncodeToString(digest[:8])
}

func (l *Link) revision() Revision {
	r := Revision{
		Version: l.Version, At: *cmp.Or(l.UpdatedAt, &l.CreatedAt), Author: cmp.Or(l.UpdatedBy, l.CreatedBy),
		Current: true, Settings: l.Settings, Protected: new(l.PasswordHash != ""), mark: new(l.passwordMark()),
	}
	r.Rules = behaviour.WithIDs(r.Rules)
	return r
}

// selectRevisions takes a link's key, and is to be followed by a condition.
const selectRevisions = `SELECT version, at, author, settings, password_mark <> '', password_mark FROM link_history
	WHERE code = $1 AND domain_id = $2 AND `

func scanRevision(row pgx.CollectableRow) (r Revision, err error) {
	err = row.Scan(&r.Version, &r.At, &r.Author, &r.Settings, &r.Protected, &r.mark)
	r.Rules = behaviour.WithIDs(r.Rules)
	return r, err
}

// changes names what differs from the version before. A password counts only where both sides were recorded.
func (r *Revision) changes() []string {
	previous := cmp.Or(r.Previous, &Revision{mark: new("")})
	before, after := Link{Settings: previous.Settings}, Link{Settings: r.Settings}
	if previous.mark != nil && r.mark != nil {
		before.PasswordHash, after.PasswordHash = *previous.mark, *r.mark
	}
	return append([]string{}, changedFields(&before, &after)...)
}

// queueHistory keeps the versions that were replaced, and drops all of the links that were deleted.
func queueHistory(batch *pgx.Batch, replaced, deleted []*Link) {
	if len(replaced) > 0 {
		codes, domains := linkkey.Columns(Keys(replaced))
		batch.Queue(`
			INSERT INTO link_history (code, domain_id, version, at, author, settings, password_mark)
			SELECT code, domain_id, version, at, author, settings::json, password_mark
			FROM unnest($1::text[], $2::integer[], $3::integer[], $4::timestamptz[], $5::text[], $6::text[],
				$7::text[])
			AS h(code, domain_id, version, at, author, settings, password_mark)`,
			codes, domains, column(replaced, func(l *Link) int32 { return int32(l.Version) }),
			column(replaced, func(l *Link) pgtype.Timestamptz { return timestamp(cmp.Or(l.UpdatedAt, &l.CreatedAt)) }),
			column(replaced, func(l *Link) string { return cmp.Or(l.UpdatedBy, l.CreatedBy) }),
			column(replaced, func(l *Link) string { return string(mustJSON(&l.Settings)) }),
			column(replaced, (*Link).passwordMark))
	}
	if len(deleted) > 0 {
		codes, domains := linkkey.Columns(Keys(deleted))
		batch.Queue(`DELETE FROM link_history h USING unnest($1::text[], $2::integer[]) AS k(code, domain_id)
			WHERE h.code = k.code AND h.domain_id = k.domain_id`, codes, domains)
	}
}

// Versions returns the settings of those of some versions that an edit has replaced.
func (s *Service) Versions(ctx context.Context, wanted []wire.Change) (map[wire.Change]Settings, error) {
	var (
		found    = make(map[wire.Change]Settings, len(wanted))
		version  wire.Change
		settings Settings
	)
	codes, domains := linkkey.Columns(column(wanted, func(c wire.Change) linkkey.Key { return c.Key }))
	rows, _ := s.db.Query(ctx, `SELECT code, domain_id, version, settings
		FROM unnest($1::text[], $2::integer[], $3::integer[]) AS k(code, domain_id, version)
		JOIN link_history h USING (code, domain_id, version) WHERE true`+postgres.DialectOf(s.db).Prune("h.code", "$1"),
		codes, domains, column(wanted, func(c wire.Change) int32 { return int32(c.Version) }))
	columns := []any{&version.Key.Code, &version.Key.Domain, &version.Version, &settings}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		found[version], settings = settings, Settings{}
		return nil
	})
	return found, err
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
	rows, _ := s.db.Query(ctx, selectRevisions+`version < $3 ORDER BY version DESC LIMIT $4`,
		l.Code, l.Domain, before, request.Limit+1)
	revisions, err = pgx.AppendRows(revisions, rows, scanRevision)
	for i := range revisions {
		if i+1 < len(revisions) {
			revisions[i].Previous = &revisions[i+1]
		}
		revisions[i].Changed = revisions[i].changes()
	}
	return page.Cut(revisions, request.Limit, func(r Revision) uint32 { return r.Version }), err
}

// TrimHistory is a step of the chore that drops the versions which were replaced longer ago than the retention.
func (s *Service) TrimHistory(ctx context.Context, retention time.Duration, cursor string) (next string, err error) {
	after, _ := page.Decode(cursor, linkkey.Key{}) // or it starts afresh
	keys, err := postgres.Rows[linkkey.Key](ctx, s.db, `
		SELECT domain_id, code FROM link_history WHERE (code, domain_id) > ($1, $2)
		GROUP BY code, domain_id ORDER BY code, domain_id LIMIT 2000`, after.Code, after.Domain)
	if err != nil || len(keys) == 0 {
		return "", err
	}
	// A version was replaced when the next was made. So all go that are before one which is old enough.
	codes, domains := linkkey.Columns(keys)
	_, err = s.db.Exec(ctx, `
		DELETE FROM link_history h USING unnest($1::text[], $2::integer[]) AS k(code, domain_id)
		WHERE h.code = k.code AND h.domain_id = k.domain_id`+postgres.DialectOf(s.db).Prune("h.code", "$1")+`AND (
			EXISTS (SELECT FROM links l WHERE l.code = h.code AND l.domain_id = h.domain_id AND l.updated_at < $3)
			OR EXISTS (SELECT FROM link_history n
				WHERE n.code = h.code AND n.domain_id = h.domain_id AND n.version > h.version AND n.at < $3))`,
		codes, domains, time.Now().Add(-retention))
	return page.Encode(keys[len(keys)-1]), err
}

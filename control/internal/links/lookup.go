package links

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Lookup answers an edge's misses, one link for each key, and puts them in Redis in passing.
func (s *Service) Lookup(ctx context.Context, keys []linkkey.Key) ([]wire.Link, error) {
	links, err := s.stamped(ctx, keys)
	if err == nil {
		go s.cache(ctx, keys, links) // bounded by the Redis connection
	}
	return links, err
}

// stamped reads links in the same statement as the feed's head, so that each reflects all events up to its stamp.
func (s *Service) stamped(ctx context.Context, keys []linkkey.Key) ([]wire.Link, error) {
	var (
		stamp          wire.Stamp
		found          []*Link
		at             []number
		l              Link
		n              number
		version, owner number
		gone           *bool
		options        []byte
	)
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.DB.Query(ctx, `
		SELECT h.epoch, h.position, l.n, l.workspace_id, l.version, l.disabled OR l.deleted, l.url, l.starts_at, l.expires_at, l.max_clicks, l.spent,
			l.options, l.password, l.blocked, l.archive_id, coalesce(l.deleted, false)
		FROM feed_head h LEFT JOIN (
			SELECT k.n, l.* FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n)
			JOIN links l ON l.code = k.code AND l.domain_id = k.domain_id) l ON true
		WHERE h.one`, codes, domains)
	_, err := pgx.ForEachRow(rows, []any{
		&stamp.Epoch, &stamp.Position, &n, &owner, &version, &gone, (*text)(&l.URL), &l.StartsAt, &l.ExpiresAt, (*number)(&l.MaxClicks), (*number)(&l.Spent),
		&options, (*text)(&l.PasswordHash), (*text)(&l.Blocked), (*number)(&l.archive), &l.Deleted,
	}, func() error {
		if n == 0 {
			return nil
		}
		row := l
		row.Key, row.Workspace, row.Version, row.Disabled = keys[n-1], int32(owner), uint32(version), *gone
		found, at = append(found, &row), append(at, n-1)
		if options == nil {
			return nil
		}
		return json.Unmarshal(options, &row.Options)
	})
	if err != nil {
		return nil, err
	}
	if err := hydrate(ctx, s.DB, found); err != nil {
		return nil, err
	}
	links := make([]wire.Link, len(keys))
	for i := range links {
		links[i].Stamp = stamp
	}
	for i, l := range found {
		links[at[i]] = l.forEdge(stamp)
	}
	return links, nil
}

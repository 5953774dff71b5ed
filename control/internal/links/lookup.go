package links

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/pace"
	"pipit/shared/wire"
)

// replicaPatience leaves time to ask the primary after all.
const replicaPatience = 500 * time.Millisecond

// Lookup answers an edge's misses, one link for each key, and puts them in Redis in passing.
// Unless newest is set they may come from the replica, however far behind: each has the
// replica's own stamp, by which the edge sees whether it must ask again.
func (s *Service) Lookup(ctx context.Context, keys []linkkey.Key, newest bool) ([]wire.Link, error) {
	if replica := s.DB.Replica; replica.Up() && !newest {
		asking, cancel := context.WithTimeout(ctx, replicaPatience)
		defer cancel()
		if links, err := readStamped(asking, replica.DB, keys); err == nil {
			if replica.Lookups.Add(1); replica.KeepsUp() {
				go s.cache(ctx, keys, links)
			}
			return links, nil
		}
	}
	links, err := s.stamped(ctx, keys)
	if err == nil {
		go s.cache(ctx, keys, links) // bounded by the Redis connection
	}
	return links, err
}

// stamped reads links from the primary. Each reflects all events up to its stamp, and none after.
func (s *Service) stamped(ctx context.Context, keys []linkkey.Key) ([]wire.Link, error) {
	if !postgres.DialectOf(s.DB).Sharded {
		return readStamped(ctx, s.DB, keys)
	}
	for pause := time.Millisecond; ; pause *= 2 {
		links, err := s.stampedFromShards(ctx, keys)
		if !errors.Is(err, errUnseen) && !errors.Is(err, feed.ErrBroken) {
			return links, err
		}
		if pause > 300*time.Millisecond || !pace.Wait(ctx, pause) {
			return nil, problem.Unavailable(err, "a link is being written; try again")
		}
	}
}

var errUnseen = errors.New("a shard does not show a write that the feed has")

// stampedFromShards does without a snapshot, which Citus lacks across nodes. It reads
// the rows, and then checks them against each event that a shard might not have shown yet.
func (s *Service) stampedFromShards(ctx context.Context, keys []linkkey.Key) ([]wire.Link, error) {
	settled, err := s.settled.Cursor(ctx, s.DB)
	if err != nil {
		return nil, err
	}
	found, err := load(ctx, s.DB, keys)
	if err != nil {
		return nil, err
	}
	seen := make(map[linkkey.Key]uint32, len(keys))
	for _, key := range keys {
		if seen[key] = 0; found[key] != nil {
			seen[key] = found[key].Version
		}
	}
	head, err := feed.Replay(ctx, s.DB, settled, func(e *wire.Event) error {
		changes, err := e.Changes()
		for _, c := range changes.Links {
			if version, asked := seen[c.Key]; asked && version < c.Version {
				return errUnseen
			}
		}
		return err
	})
	return column(keys, func(key linkkey.Key) wire.Link { return found[key].forEdge(head.Stamp()) }), err
}

// readStamped reads links in the same statement as the feed's head.
func readStamped(ctx context.Context, db *postgres.DB, keys []linkkey.Key) ([]wire.Link, error) {
	var (
		stamp          wire.Stamp
		found          = make([]*Link, len(keys))
		archived       []*Link
		l              Link
		n              number
		version, owner number
		options        []byte
	)
	codes, domains := linkkey.Columns(keys)
	rows, _ := db.Query(ctx, `
		SELECT h.epoch, h.position, l.n, l.workspace_id, l.version, coalesce(l.disabled, false), l.url, l.starts_at, l.expires_at, l.max_clicks, l.spent,
			l.options, l.password, l.blocked, l.archive_id, coalesce(l.deleted, false)
		FROM feed_head h LEFT JOIN (
			SELECT k.n, l.* FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n)
			JOIN links l ON l.code = k.code AND l.domain_id = k.domain_id) l ON true
		WHERE h.one`, codes, domains)
	_, err := pgx.ForEachRow(rows, []any{
		&stamp.Epoch, &stamp.Position, &n, &owner, &version, &l.Disabled, (*text)(&l.URL), &l.StartsAt, &l.ExpiresAt, (*number)(&l.MaxClicks), (*number)(&l.Spent),
		&options, (*text)(&l.PasswordHash), (*text)(&l.Blocked), (*number)(&l.archive), &l.Deleted,
	}, func() error {
		if n == 0 {
			return nil
		}
		row := l
		row.Key, row.Workspace, row.Version = keys[n-1], int32(owner), uint32(version)
		if found[n-1] = &row; row.archive != 0 {
			archived = append(archived, &row)
		}
		if options == nil {
			return nil
		}
		return json.Unmarshal(options, &row.Options)
	})
	if err != nil {
		return nil, err
	}
	if err := hydrate(ctx, db, archived); err != nil {
		return nil, err
	}
	return column(found, func(l *Link) wire.Link { return l.forEdge(stamp) }), nil
}

package links

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/feed"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Erase reduces the people's own links to tombstones with no fallback. It fails unless Redis has those too.
func (s *Service) Erase(ctx context.Context, actor access.Actor, people *erased.People) error {
	tombstone := func(l *Link) error {
		l.Tombstone(false)
		l.Blocked = ""
		return nil
	}
	for keys := range slices.Chunk(people.Links, MaxRows/2) {
		change := Change{Actor: actor, Action: "link.erased", Keys: keys, Edit: tombstone, erases: true}
		gone, err := s.Apply(ctx, change)
		if err != nil {
			return err
		}
		// A tombstone without a fallback never changes, so any later stamp is true of it.
		head, err := feed.Head(ctx, s.db)
		if err != nil {
			return err
		}
		forEdges := column(gone, func(l *Link) wire.Link { return l.ForEdge(head.Stamp()) })
		if err := s.cache.Put(ctx, Keys(gone), forEdges); err != nil {
			return erased.WaitingFor("Redis", err)
		}
	}
	return nil
}

// EraseTraces follows Erase, once the writes that were under way have ended.
func (s *Service) EraseTraces(ctx context.Context, people *erased.People) error {
	steps := []func(context.Context, *erased.People) error{s.eraseVersions, s.eraseClaims, s.eraseFormerIDs}
	for _, step := range steps {
		if err := step(ctx, people); err != nil {
			return err
		}
	}
	_, err := s.db.Exec(ctx, `DELETE FROM dry_run_notes WHERE body::json->>'Workspace' = $1::integer::text
		AND (body::json->>'external_id' = ANY($2) OR body::json->>'campaign' = nullif($3, ''))`,
		pgx.QueryExecModeCacheDescribe, people.Workspace, people.ExternalIDs, people.Campaign)
	if err != nil {
		return err
	}
	return s.ClearLeftovers(ctx)
}

// eraseVersions takes their past words and versions from links that are someone else's now. All of them go, since
// a version with the next ID can still have the person's destination.
func (s *Service) eraseVersions(ctx context.Context, people *erased.People) error {
	found, err := s.Load(ctx, people.Reassigned)
	if err != nil || len(found) == 0 {
		return err
	}
	var batch pgx.Batch
	left := leftoversByWorkspace{}
	for _, l := range found {
		left.addWords(l)
	}
	left.queue(&batch)
	if err := s.db.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	_, err = s.db.Exec(ctx, `DELETE FROM link_history WHERE `+erased.Among, erased.Arguments(people.Reassigned)...)
	return err
}

// eraseClaims reads all of idempotency_keys, and all of link_reuse unless every link has its claim in its own row.
// Neither has an index by link, which every create would pay for.
func (s *Service) eraseClaims(ctx context.Context, people *erased.People) error {
	if len(people.Links) == 0 {
		return nil
	}
	links := erased.Arguments(people.Links)
	if _, err := s.db.Exec(ctx, `DELETE FROM idempotency_keys WHERE `+erased.Among, links...); err != nil {
		return err
	}
	// A row of link_reuse names no domain, so it stays if a link with its code lives on another.
	codes, _ := linkkey.Columns(people.Links)
	codes, err := postgres.Column[string](ctx, s.db, `SELECT code FROM links WHERE code = ANY($1)
		GROUP BY code HAVING bool_and(deleted) AND bool_or(claim IS NULL)`, codes)
	if err == nil && len(codes) > 0 {
		_, err = s.db.Exec(ctx, `DELETE FROM link_reuse WHERE code = ANY($1)`, pgx.QueryExecModeCacheDescribe, codes)
	}
	if err != nil {
		return err
	}
	_, err = s.db.Exec(ctx, `UPDATE links SET claim = NULL WHERE claim IS NOT NULL AND `+erased.Among, links...)
	return err
}

func (s *Service) eraseFormerIDs(ctx context.Context, people *erased.People) error {
	const remove = `DELETE FROM former_ids WHERE ` + erased.Among
	all := people.AllLinks()
	digests := column(people.ExternalIDs, func(id string) digest { return idDigest(people.Workspace, id) })
	sql, args := remove+` AND digest = ANY($3)`, erased.Arguments(all, digests)
	if people.Campaign != "" {
		sql = remove + ` AND workspace_id = $3 AND campaign = $4`
		args = erased.Arguments(all, people.Workspace, people.Campaign)
	}
	_, err := s.db.Exec(ctx, sql, args...)
	return err
}

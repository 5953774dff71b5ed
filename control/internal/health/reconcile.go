package health

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// finding is what is known of a destination.
type finding struct {
	Digest digest
	links.Check
	Failing            bool // at its last check
	Withheld, Personal bool
}

// findings are by digest. One that is missing reads as the zero value.
type findings map[digest]finding

func (s *Service) findings(ctx context.Context, workspace int32, uses ...[]use) (findings, error) {
	all := findings{}
	for _, u := range slices.Concat(uses...) {
		all[u.digest] = finding{}
	}
	found, err := postgres.Rows[finding](ctx, s.DB, `
		SELECT digest, state, url, reason, held, broken_at, checked_at, failures > 0, withheld_at IS NOT NULL,
			coalesce(owner, 0) <> 0
		FROM destinations WHERE workspace_id = $1 AND digest = ANY($2)`, workspace, sorted(all))
	for _, f := range found {
		all[f.Digest] = f
	}
	return all, err
}

// broken returns the first of a link's destinations that is broken.
func (known findings) broken(uses []use) (digest, bool) {
	for _, u := range uses {
		if !u.fallback && known[u.digest].State == links.HealthBroken {
			return u.digest, true
		}
	}
	return digest{}, false
}

// failedOver lists the URLs whose visitors should go to the link's fallback.
func (known findings) failedOver(l *links.Link, uses []use) (urls []string) {
	for _, u := range uses {
		switch f := known[u.digest]; {
		case !l.Failover:
		case u.fallback && u.wholePath && (f.State == links.HealthBroken || f.Failing && l.FailedOver == nil):
			return nil
		case !u.fallback && u.exact && f.State == links.HealthBroken && !f.Held:
			urls = append(urls, u.address)
		}
	}
	return urls
}

// reconcile lists the broken ones among a workspace's links, and starts and ends their failovers.
// A link is listed for as long as it has failed over, so that turning checks off can find it.
func (s *Service) reconcile(ctx context.Context, workspace int32, some []*links.Link) error {
	uses := make([][]use, len(some))
	for i, l := range some {
		uses[i] = s.checkedUses(l)
	}
	known, err := s.findings(ctx, workspace, uses...)
	if err != nil {
		return err
	}
	var broken, sound marks
	var stale []linkkey.Key
	for i, l := range some {
		if page, found := known.broken(uses[i]); found {
			broken.add(l, page)
		} else {
			sound.add(l, page)
		}
		if !slices.Equal(l.FailedOver, known.failedOver(l, uses[i])) {
			stale = append(stale, l.Key)
		}
	}
	if _, err := s.DB.Exec(ctx, `
		INSERT INTO broken_links SELECT $1, * FROM `+marked+`
		ON CONFLICT (workspace_id, created_at, code, domain_id) DO UPDATE SET digest = excluded.digest
		WHERE broken_links.digest <> excluded.digest`, broken.arguments(workspace)...); err != nil {
		return err
	}
	if err := s.failOver(ctx, workspace, stale, known); err != nil {
		return err
	}
	// A destination whose witness has left may have no link any more, which its next check finds out.
	_, err = s.DB.Exec(ctx, `
		WITH mended AS (
			DELETE FROM broken_links b USING `+marked+`
			WHERE (b.workspace_id, b.created_at, b.code, b.domain_id) = ($1, m.created_at, m.code, m.domain_id)
			RETURNING b.digest, b.code)
		UPDATE destinations d SET due_at = now() FROM mended
		WHERE d.workspace_id = $1 AND d.digest = mended.digest AND d.witness_code = mended.code AND d.state = 'broken'`,
		sound.arguments(workspace)...)
	return err
}

func (s *Service) failOver(ctx context.Context, workspace int32, keys []linkkey.Key, known findings) error {
	if len(keys) == 0 {
		return nil
	}
	actor := access.System(workspace)
	actor.Name = "health checks"
	_, err := s.Links.Apply(ctx, links.Change{Actor: actor, Action: "link.failover", Keys: keys,
		Edit: func(l *links.Link) error {
			l.FailedOver = known.failedOver(l, s.checkedUses(l))
			return nil
		}})
	// As while an edge is connected that cannot fail over. Other links must not wait for that.
	if problem.Is(err, problem.KindConflict) || problem.Is(err, problem.KindInvalid) {
		slog.Warn("links could not fail over, and will be tried again by the next survey", "error", err)
		return nil
	}
	return err
}

// marks are rows of broken_links, as columns.
type marks struct {
	times []time.Time
	keys  []linkkey.Key
	pages []digest
}

// marked takes the arguments of marks.
const marked = `unnest($2::timestamptz[], $3::text[], $4::integer[], $5::uuid[])
	AS m(created_at, code, domain_id, digest)`

func (m *marks) add(l *links.Link, page digest) {
	m.times, m.keys, m.pages = append(m.times, l.CreatedAt), append(m.keys, l.Key), append(m.pages, page)
}

func (m *marks) arguments(workspace int32) []any {
	codes, domains := linkkey.Columns(m.keys)
	return []any{workspace, m.times, codes, domains, m.pages}
}

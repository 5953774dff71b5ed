package health

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/links"
	"pipit/shared/linkkey"
)

// busyDays are those whose clicks say how busy a destination is.
const busyDays = 7

// sighting is what some links say of one destination.
type sighting struct {
	target
	fallback       bool
	clicks         int64
	oldest, newest time.Time
	witness        linkkey.Key
}

// observe notes the destinations of one workspace's links, and brings the links in line with what is known of them.
// survey is when the survey began that has come to these links, and which adds up their clicks; or else nil.
func (s *Service) observe(ctx context.Context, workspace int32, some []*links.Link, survey *time.Time) error {
	clicks, err := s.recentClicks(ctx, some)
	if err != nil {
		return err
	}
	seen, withheld := map[digest]*sighting{}, map[digest]*sighting{}
	for i, l := range some {
		for _, u := range s.checkedUses(l) {
			seen[u.digest] = seen[u.digest].with(l, u, clicks[i])
		}
		for _, u := range s.withheldUses(l) {
			withheld[u.digest] = withheld[u.digest].with(l, u, 0)
		}
	}
	var batch pgx.Batch
	for _, page := range sorted(seen) {
		seen[page].queue(&batch, workspace, survey)
	}
	queueWithheld(&batch, workspace, withheld)
	if err := s.DB.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	return s.reconcile(ctx, workspace, some)
}

func sorted[V any](byDigest map[digest]V) []digest {
	return slices.SortedFunc(maps.Keys(byDigest), compare)
}

func compare(a, b digest) int { return bytes.Compare(a[:], b[:]) }

// recentClicks are zero while ClickHouse is down.
func (s *Service) recentClicks(ctx context.Context, some []*links.Link) ([]int64, error) {
	clicks := make([]int64, len(some))
	return clicks, s.Clicks.Briefly(ctx, func(ctx context.Context) error {
		trends, err := s.Clicks.Trends(ctx, links.Keys(some), busyDays)
		for i, days := range trends {
			for _, n := range days {
				clicks[i] += n
			}
		}
		return err
	})
}

// with adds a link to a sighting, which may be nil.
func (g *sighting) with(l *links.Link, u use, clicks int64) *sighting {
	if g == nil {
		g = &sighting{target: u.target, oldest: l.CreatedAt}
	}
	if g.owner != u.owner {
		g.owner = 0
	}
	if l.CreatedAt.Before(g.oldest) {
		g.oldest = l.CreatedAt
	}
	if !l.CreatedAt.Before(g.newest) {
		g.newest, g.witness = l.CreatedAt, l.Key
	}
	g.fallback, g.clicks = g.fallback || u.fallback, g.clicks+clicks
	return g
}

// queue stores no URL that may be one recipient's own.
func (g *sighting) queue(batch *pgx.Batch, workspace int32, survey *time.Time) {
	batch.Queue(`
		INSERT INTO destinations AS d (workspace_id, digest, url, owner, host, is_fallback, clicks, oldest, newest,
			witness_code, witness_domain, seen_at)
		VALUES ($1, $2, CASE WHEN $4::bigint = 0 THEN $3 ELSE '' END, $4, $5, $6, $7, $8, $9, $10, $11, now())
		ON CONFLICT (workspace_id, digest) DO UPDATE SET
			owner = CASE WHEN d.seen_at IS NOT NULL AND d.owner <> $4 THEN 0 ELSE $4 END,
			url = CASE WHEN d.seen_at IS NOT NULL AND d.owner <> $4 OR $4 = 0 THEN $3 ELSE '' END,
			clicks = CASE WHEN $12::timestamptz IS NULL THEN greatest(d.clicks, $7)
				WHEN d.seen_at >= $12 THEN d.clicks + $7 ELSE $7 END,
			host = $5, is_fallback = d.is_fallback OR $6, oldest = least(d.oldest, $8), newest = greatest(d.newest, $9),
			witness_code = $10, witness_domain = $11, seen_at = now()`,
		workspace, g.digest, g.url, g.owner, g.host, g.fallback, g.clicks, g.oldest, g.newest,
		g.witness.Code, g.witness.Domain, survey)
}

// queueWithheld keeps guarded links' URLs from being fetched for the sake of other links. Until such another link is
// seen, the owner and the witness are the guarded links', by which Erase finds the row.
func queueWithheld(batch *pgx.Batch, workspace int32, withheld map[digest]*sighting) {
	pages := sorted(withheld)
	owners, witnesses := make([]int64, len(pages)), make([]linkkey.Key, len(pages))
	for i, page := range pages {
		owners[i], witnesses[i] = withheld[page].owner, withheld[page].witness
	}
	codes, domains := linkkey.Columns(witnesses)
	batch.Queue(`
		INSERT INTO destinations AS d (workspace_id, withheld_at, digest, owner, witness_code, witness_domain)
		SELECT $1, now(), * FROM unnest($2::uuid[], $3::bigint[], $4::text[], $5::integer[])
		ON CONFLICT (workspace_id, digest) DO UPDATE SET withheld_at = now(), state = 'unchecked', failures = 0,
			held = false, broken_at = NULL, announced = false, walks = d.walks + 1, walked = 0,
			walk = CASE WHEN d.state = 'broken' OR d.walk IS NOT NULL THEN '' END,
			owner = CASE WHEN d.seen_at IS NOT NULL THEN d.owner
				WHEN d.owner <> excluded.owner THEN 0 ELSE excluded.owner END,
			witness_code = coalesce(d.witness_code, excluded.witness_code),
			witness_domain = coalesce(d.witness_domain, excluded.witness_domain)`,
		workspace, pages, owners, codes, domains)
}

// Erase forgets the pages that only the people's links led to, of which a checksum was kept.
func (s *Service) Erase(ctx context.Context, people *erased.People) error {
	_, err := s.DB.Exec(ctx, `DELETE FROM destinations WHERE workspace_id = $3 AND owner <> 0
		AND witness_code = ANY($1) AND witness_domain::text || ' ' || witness_code = ANY($2)`,
		erased.Arguments(people.AllLinks(), people.Workspace)...)
	return err
}

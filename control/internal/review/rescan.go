package review

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/safety"
	"pipit/shared/linkkey"
)

// scan is a pass over one workspace's links.
type scan struct {
	Workspace int32
	Against   string // the lists and the policy when it began; a change since then starts another
	Scheduled bool
	After     links.Position
}

// finding is why a link must be blocked. If location is set, only while it still leads there.
type finding struct{ reason, location string }

// Rescan is a step of the chore that checks stored links against the lists and
// their workspace's policy: after either has changed, and once in each period.
func (s *Service) Rescan(ctx context.Context, period time.Duration, cursor string) (next string, err error) {
	at, err := page.Decode(cursor, scan{})
	actor, checks := access.System(at.Workspace), s.Safety
	if err != nil || at.Workspace == 0 {
		return s.scanAfter(ctx, period, 0)
	}
	policy, err := checks.Policy(ctx, actor)
	if err != nil {
		return "", err
	}
	var batch []*links.Link
	if checks.Fingerprint() != "" || len(policy.BlockedHosts) > 0 {
		batch, err = s.Search.Walk(ctx, actor, search.Filter{}, at.After, 1000)
		if err != nil {
			return "", err
		}
	}
	if len(batch) == 0 {
		if _, err := s.DB.Exec(ctx, `
			UPDATE workspaces SET scanned = $2, scanned_at = CASE WHEN $3 THEN now() ELSE scanned_at END WHERE id = $1`,
			at.Workspace, at.Against, at.Scheduled); err != nil {
			return "", err
		}
		return s.scanAfter(ctx, period, at.Workspace)
	}
	at.After = batch[len(batch)-1].Position()
	uses, owners := destinations(batch)
	reasons, err := checks.BlockReasons(ctx, at.Workspace, uses)
	if err != nil {
		return "", err
	}
	return page.Encode(at), s.blockFor(ctx, actor, uses, owners, reasons)
}

func (s *Service) scanAfter(ctx context.Context, period time.Duration, workspace int32) (string, error) {
	var next scan
	err := s.DB.QueryRow(ctx, `
		SELECT id, against, scheduled FROM (
			SELECT *, $2 || '/' || policy_version AS against, scanned_at < now() - $3::interval AS scheduled FROM workspaces) w
		WHERE id > $1 AND (scanned <> against OR scheduled) ORDER BY id LIMIT 1`,
		workspace, s.Safety.Fingerprint(), period).Scan(&next.Workspace, &next.Against, &next.Scheduled)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return page.Encode(next), err
}

// destinations lists the uses of the links that are not blocked yet, and whose each is.
func destinations(batch []*links.Link) (uses []safety.Use, owners []linkkey.Key) {
	for _, l := range batch {
		if l.Blocked == "" {
			for _, use := range l.Destinations() {
				uses, owners = append(uses, use), append(owners, l.Key)
			}
		}
	}
	return uses, owners
}

// blockFor blocks the owner of each use that has a reason, unless an admin has released it.
func (s *Service) blockFor(
	ctx context.Context, actor access.Actor, uses []safety.Use, owners []linkkey.Key, reasons []string,
) error {
	var hit []linkkey.Key
	for i, reason := range reasons {
		if reason != "" {
			hit = append(hit, owners[i])
		}
	}
	if len(hit) == 0 {
		return nil
	}
	released, err := s.released(ctx, hit)
	if err != nil {
		return err
	}
	findings := map[linkkey.Key]finding{}
	for i, reason := range reasons {
		if location := uses[i].URL.Location; reason != "" && !slices.Contains(released[owners[i]], location) {
			findings[owners[i]] = finding{uses[i].Field + " " + reason, location}
		}
	}
	return s.block(ctx, actor, findings)
}

func (s *Service) released(ctx context.Context, keys []linkkey.Key) (map[linkkey.Key][]string, error) {
	var (
		all       = map[linkkey.Key][]string{}
		key       linkkey.Key
		locations []string
	)
	codes, domains := linkkey.Columns(keys)
	rows, _ := s.DB.Query(ctx, `SELECT code, domain_id, released
		FROM unnest($1::text[], $2::integer[]) AS k(code, domain_id) JOIN reviews USING (code, domain_id)`, codes, domains)
	_, err := pgx.ForEachRow(rows, []any{&key.Code, &key.Domain, &locations}, func() error {
		all[key] = slices.Clone(locations)
		return nil
	})
	return all, err
}

func (s *Service) block(ctx context.Context, actor access.Actor, findings map[linkkey.Key]finding) error {
	_, err := s.Links.Apply(ctx, links.Change{
		Actor: actor, Action: "link.blocked", Keys: slices.Collect(maps.Keys(findings)),
		Edit: func(l *links.Link) error {
			if f := findings[l.Key]; f.location == "" || slices.Contains(locations(l), f.location) {
				reason := []rune(f.reason)
				l.Blocked = string(reason[:min(len(reason), 500)])
			}
			return nil
		},
		Also: func(batch *pgx.Batch, blocked []*links.Link) {
			for _, l := range blocked {
				batch.Queue(`
					INSERT INTO reviews (workspace_id, domain_id, code, state, reason) VALUES ($1, $2, $3, 'blocked', $4)
					ON CONFLICT (code, domain_id) DO UPDATE SET state = 'blocked', reason = $4, updated_at = now()`,
					l.Workspace, l.Domain, l.Code, l.Blocked)
			}
		},
	})
	return err
}

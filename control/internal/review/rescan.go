package review

import (
	"context"
	"errors"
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

// Rescan is a step of the chore that checks stored links and domains against the lists and
// their workspace's policy: after either has changed, and once in each period.
func (s *Service) Rescan(ctx context.Context, period time.Duration, cursor string) (next string, err error) {
	at, err := page.Decode(cursor, scan{})
	actor := access.System(at.Workspace)
	if err != nil || at.Workspace == 0 {
		return s.scanAfter(ctx, period, 0)
	}
	batch, err := s.nextToScan(ctx, actor, at.After)
	if err != nil {
		return "", err
	}
	if len(batch) == 0 {
		if err := s.Domains.Rescan(ctx, at.Workspace); err != nil {
			return "", err
		}
		if _, err := s.DB.Exec(ctx, `
			UPDATE workspaces SET scanned = $2, scanned_at = CASE WHEN $3 THEN now() ELSE scanned_at END WHERE id = $1`,
			at.Workspace, at.Against, at.Scheduled); err != nil {
			return "", err
		}
		return s.scanAfter(ctx, period, at.Workspace)
	}
	at.After = batch[len(batch)-1].Position()
	uses, owners := destinations(batch, false)
	reasons, err := s.Safety.BlockReasons(ctx, at.Workspace, uses)
	if err != nil {
		return "", err
	}
	return page.Encode(at), errors.Join(s.blockFor(ctx, actor, byList, uses, owners, reasons),
		s.unblock(ctx, actor, batch))
}

// nextToScan returns no links if there is nothing to block them for, and no block to end.
func (s *Service) nextToScan(ctx context.Context, actor access.Actor, after links.Position) ([]*links.Link, error) {
	policy, err := s.Safety.Policy(ctx, actor)
	if err != nil {
		return nil, err
	}
	var filter search.Filter
	if s.Safety.Fingerprint() == "" && len(policy.BlockedHosts) == 0 {
		filter.Status = links.StatusBlocked
	}
	return s.Search.Walk(ctx, actor, filter, after, 1000)
}

// unblock ends the blocks whose entry is gone from the lists and policies. A link that was edited away from its
// listed destination stays blocked, or its owner could overrule the operator.
func (s *Service) unblock(ctx context.Context, actor access.Actor, batch []*links.Link) error {
	blocked := slices.DeleteFunc(slices.Clone(batch), func(l *links.Link) bool { return l.Blocked == "" })
	if len(blocked) == 0 || !s.Safety.HasAllLists() {
		return nil
	}
	records, err := s.records(ctx, links.Keys(blocked))
	if err != nil {
		return err
	}
	stays := map[linkkey.Key]bool{}
	for _, l := range blocked {
		r := records[l.Key]
		stays[l.Key] = r.Cause != byList || r.Location != "" && !slices.Contains(locations(l), r.Location)
	}
	uses, owners := destinations(blocked, true)
	reasons, err := s.Safety.BlockReasons(ctx, actor.Workspace, uses)
	for i, reason := range reasons {
		exempt := slices.Contains(records[owners[i]].Released, uses[i].URL.Location)
		stays[owners[i]] = stays[owners[i]] || reason != "" && !exempt
	}
	blocked = slices.DeleteFunc(blocked, func(l *links.Link) bool { return stays[l.Key] })
	if err != nil || len(blocked) == 0 {
		return err
	}
	return s.lift(ctx, actor, blocked)
}

func (s *Service) scanAfter(ctx context.Context, period time.Duration, workspace int32) (string, error) {
	var next scan
	err := s.DB.QueryRow(ctx, `
		SELECT id, against, scheduled FROM (
			SELECT *, $2 || '/' || policy_version AS against, scanned_at < now() - $3::interval AS scheduled
				FROM workspaces) w
		WHERE id > $1 AND (scanned <> against OR scheduled) ORDER BY id LIMIT 1`,
		workspace, s.Safety.Fingerprint(), period).Scan(&next.Workspace, &next.Against, &next.Scheduled)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return page.Encode(next), err
}

// destinations lists the uses of the links that are blocked, or of those that are not, and whose each is.
func destinations(batch []*links.Link, blocked bool) (uses []safety.Use, owners []linkkey.Key) {
	for _, l := range batch {
		if (l.Blocked != "") == blocked {
			for _, use := range l.Destinations() {
				uses, owners = append(uses, use), append(owners, l.Key)
			}
		}
	}
	return uses, owners
}

// blockFor blocks the owner of each use that has a reason, unless an admin has released it.
func (s *Service) blockFor(
	ctx context.Context, actor access.Actor, cause string, uses []safety.Use, owners []linkkey.Key, reasons []string,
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
	records, err := s.records(ctx, hit)
	if err != nil {
		return err
	}
	findings := map[linkkey.Key]finding{}
	for i, reason := range reasons {
		location := uses[i].URL.Location
		if reason != "" && !slices.Contains(records[owners[i]].Released, location) {
			findings[owners[i]] = finding{uses[i].Field + " " + reason, location}
		}
	}
	return s.block(ctx, actor, cause, findings)
}

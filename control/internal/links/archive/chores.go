package archive

import (
	"context"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// StoreIdle is a step of the chore that archives links with no click or edit for the given time.
func (s *Service) StoreIdle(ctx context.Context, idle time.Duration, cursor string) (next string, err error) {
	type progress struct {
		Workspace int32
		links.Position
	}
	at, err := page.Decode(cursor, progress{Workspace: access.DefaultWorkspace})
	if err != nil {
		return "", nil //nolint:nilerr // a cursor that cannot be read ends the round, and the next starts afresh
	}
	cutoff := time.Now().Add(-idle)
	old := links.ByAge(at.Workspace, "").Beyond("<", links.Position{At: cutoff}).Beyond(">", at.Position)
	// The step is bounded by links looked at, not by links found.
	positions, err := old.Positions(ctx, s.db, links.OldestFirst, 2000)
	if err != nil {
		return "", err
	}
	if len(positions) == 0 {
		workspace, err := postgres.Value[*int32](ctx, s.db,
			`SELECT min(id) FROM workspaces WHERE id > $1`, at.Workspace)
		if err != nil || workspace == nil {
			return "", err
		}
		return page.Encode(progress{Workspace: *workspace}), nil
	}
	at.Position = positions[len(positions)-1]
	where := old.Beyond("<=", at.Position).
		And(`(l.archive_id > 0) IS NOT TRUE AND (l.updated_at >= ?) IS NOT TRUE`, cutoff)
	unedited, err := where.Links(ctx, s.db, links.OldestFirst, len(positions))
	if err != nil || len(unedited) == 0 {
		return page.Encode(at), err
	}
	clicked, err := s.clicks.LastClicked(ctx, links.Keys(unedited))
	if err != nil {
		return "", err
	}
	var cold []*links.Link
	for i, l := range unedited {
		if clicked[i].Add(24 * time.Hour).Before(cutoff) { // only the day of a click is known
			cold = append(cold, l)
		}
	}
	return page.Encode(at), s.Store(ctx, cold)
}

// TombstoneExpired reduces links that expired longer ago than retention to tombstones, which keep their fallback.
func (s *Service) TombstoneExpired(ctx context.Context, retention time.Duration) error {
	type expired struct {
		Workspace int32
		linkkey.Key
	}
	cutoff := time.Now().Add(-retention)
	tombstone := func(l *links.Link) error {
		if l.Expired(cutoff) {
			l.Tombstone(true)
		}
		return nil
	}
	for {
		// A link that was made or edited since then gets the full time too.
		found, err := postgres.Rows[expired](ctx, s.db, `
			SELECT workspace_id, domain_id, code FROM links
			WHERE expires_at < $1 AND coalesce(updated_at, created_at) < $1 ORDER BY expires_at LIMIT 1000`, cutoff)
		if err != nil || len(found) == 0 {
			return err
		}
		byWorkspace := map[int32][]linkkey.Key{}
		for _, e := range found {
			byWorkspace[e.Workspace] = append(byWorkspace[e.Workspace], e.Key)
		}
		for workspace, keys := range byWorkspace {
			change := links.Change{
				Actor: access.System(workspace), Action: "link.cleaned_up", Keys: keys, Edit: tombstone,
			}
			if _, err := s.links.Apply(ctx, change); err != nil {
				return err
			}
		}
	}
}

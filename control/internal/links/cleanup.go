package links

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/shared/linkkey"
)

// ArchiveIdle is a step of the chore that archives links with no click or edit for the given time.
func (s *Service) ArchiveIdle(ctx context.Context, idle time.Duration, place string) (next string, err error) {
	type progress struct {
		Workspace int32
		Place
	}
	at, err := page.Decode(place, progress{Workspace: access.DefaultWorkspace})
	if err != nil {
		return "", nil //nolint:nilerr // a place that cannot be read ends the round, and the next starts afresh
	}
	cutoff := time.Now().Add(-idle)
	old := selection{}.and(`l.workspace_id = ? AND l.created_at < ?`, at.Workspace, cutoff).beyond(">", at.Place)
	// The step is bounded by links looked at, not by links found.
	places, err := s.places(ctx, old, oldestFirst+` LIMIT 2000`)
	if err != nil {
		return "", err
	}
	if len(places) == 0 {
		var workspace *int32
		if err := s.DB.QueryRow(ctx, `SELECT min(id) FROM workspaces WHERE id > $1`, at.Workspace).Scan(&workspace); err != nil || workspace == nil {
			return "", err
		}
		return page.Encode(progress{Workspace: *workspace}), nil
	}
	at.Place = places[len(places)-1]
	links, err := s.selected(ctx, old.beyond("<=", at.Place).and(`l.archive_id IS NULL AND NOT l.deleted AND (l.updated_at >= ?) IS NOT TRUE`, cutoff), oldestFirst, len(places))
	if err != nil || len(links) == 0 {
		return page.Encode(at), err
	}
	clicked, err := s.Clicks.LastClicked(ctx, keysOf(links))
	if err != nil {
		return "", err
	}
	var cold []*Link
	for i, l := range links {
		if clicked[i].Add(24 * time.Hour).Before(cutoff) { // only the day of a click is known
			cold = append(cold, l)
		}
	}
	return page.Encode(at), s.archive(ctx, cold)
}

// SweepArchive is a step of the chore that frees the space of links that have left the archive.
func (s *Service) SweepArchive(ctx context.Context, place string) (next string, err error) {
	type stored struct {
		ID    int64
		Block []byte
	}
	after, _ := page.Decode(place, int64(0))
	rows, _ := s.DB.Query(ctx, `SELECT id, block FROM link_archive WHERE id > $1 ORDER BY id LIMIT 100`, after)
	blocks, err := pgx.CollectRows(rows, pgx.RowToStructByPos[stored])
	if err != nil {
		return "", err
	}
	for _, b := range blocks {
		if err := s.sweepBlock(ctx, b.ID, b.Block); err != nil {
			return "", err
		}
		next = page.Encode(b.ID)
	}
	return next, nil
}

// EntombExpired reduces links that expired longer ago than retention to tombstones, which keep their fallback.
func (s *Service) EntombExpired(ctx context.Context, retention time.Duration) error {
	type expired struct {
		Workspace int32
		linkkey.Key
	}
	for cutoff := time.Now().Add(-retention); ; {
		// A link that was made or edited since then gets the full time too.
		rows, _ := s.DB.Query(ctx, `
			SELECT workspace_id, domain_id, code FROM links WHERE expires_at < $1 AND coalesce(updated_at, created_at) < $1 ORDER BY expires_at LIMIT 1000`, cutoff)
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[expired])
		if err != nil || len(found) == 0 {
			return err
		}
		byWorkspace := map[int32][]linkkey.Key{}
		for _, e := range found {
			byWorkspace[e.Workspace] = append(byWorkspace[e.Workspace], e.Key)
		}
		for workspace, keys := range byWorkspace {
			if _, err := s.Apply(ctx, Change{Actor: access.System(workspace), Action: "link.cleaned_up", Keys: keys, Edit: func(l *Link) error {
				if l.Expired(cutoff) {
					l.Entomb(true)
				}
				return nil
			}}); err != nil {
				return err
			}
		}
	}
}

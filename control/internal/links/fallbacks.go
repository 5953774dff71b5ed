package links

import (
	"context"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
)

// FallingBack lists the workspace's deleted links that still send visitors to their fallback, newest first.
func (s *Service) FallingBack(
	ctx context.Context, actor access.Actor, request page.Request,
) (list page.Of[View], err error) {
	before, err := DecodePosition(request.Cursor, Position{At: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		return list, err
	}
	selected := InOrder(actor.Workspace, `l.deleted AND l.options->>'fallback_url' IS NOT NULL`).
		And(`l.blocked IS NULL`).Beyond("<", before)
	found, err := selected.Links(ctx, s.db, NewestFirst, request.Limit+1)
	if err != nil {
		return list, err
	}
	cut := page.Cut(found, request.Limit, (*Link).Position)
	list.NextCursor = cut.NextCursor
	list.Items, err = s.Views(ctx, cut.Items)
	return list, err
}

// Fallback returns where visitors go once the link has ended. A blocked link sends them nowhere.
func (v View) Fallback() string {
	if v.Blocked != "" {
		return ""
	}
	return v.FallbackURL
}

package review

import (
	"context"
	"errors"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
)

// progress is how far a round of Recheck has come.
type progress struct {
	Workspace int32
	After     links.Position
}

// Recheck is a step of the chore that asks Google about every stored link. It moves on only past links that have an
// answer, which can take hours, so it is apart from Rescan: a changed list must not wait for Google.
func (s *Service) Recheck(ctx context.Context, cursor string) (next string, err error) {
	at, err := page.Decode(cursor, progress{})
	if err != nil || at.Workspace == 0 {
		if err := s.Safety.BeginRecheck(ctx); err != nil {
			return "", err
		}
		return s.recheckAfter(ctx, 0)
	}
	actor := access.System(at.Workspace)
	batch, err := s.Search.Walk(ctx, actor, search.Filter{}, at.After, 500)
	if err != nil {
		return "", err
	}
	if len(batch) == 0 {
		return s.recheckAfter(ctx, at.Workspace)
	}
	at.After = batch[len(batch)-1].Position()
	uses, owners := destinations(batch, false)
	reasons, err := s.Safety.Recheck(ctx, uses)
	return page.Encode(at), errors.Join(err, s.blockFor(ctx, actor, byGoogle, uses, owners, reasons))
}

func (s *Service) recheckAfter(ctx context.Context, workspace int32) (string, error) {
	var next progress
	err := s.DB.QueryRow(ctx, `SELECT id FROM workspaces WHERE id > $1 ORDER BY id LIMIT 1`, workspace).
		Scan(&next.Workspace)
	if errors.Is(err, pgx.ErrNoRows) {
		slog.Info("Google has been asked about every stored link")
		return "", nil
	}
	return page.Encode(next), err
}

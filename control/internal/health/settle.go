package health

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/links"
	"pipit/control/internal/postgres"
)

// unsettled is a destination whose links have yet to be brought in line with it.
type unsettled struct {
	Workspace      int32
	Digest         digest
	Cursor         string
	Walks          int
	Oldest, Newest time.Time
}

// settleSome takes a step for each of the busiest.
func (s *Service) settleSome(ctx context.Context) (more bool, err error) {
	all, err := postgres.Rows[unsettled](ctx, s.DB, `SELECT workspace_id, digest, walk, walks, oldest, newest
		FROM destinations WHERE walk IS NOT NULL ORDER BY clicks DESC LIMIT 20`)
	for _, d := range all {
		if err == nil {
			err = s.settle(ctx, d)
		}
	}
	return len(all) > 0, err
}

// sameWalk keeps a step from counting if the destination has changed again meanwhile.
const sameWalk = byDigest + ` AND walks = $3 AND walk = $4`

func (s *Service) settle(ctx context.Context, d unsettled) error {
	limit := stepLinks
	if d.Cursor == "" {
		limit = 50 // most destinations have one link
	}
	some, next, err := s.walk(ctx, d.Workspace, d.Cursor, links.Position{At: d.Oldest}, limit)
	if err != nil {
		return err
	}
	last := len(some) == 0 || some[len(some)-1].CreatedAt.After(d.Newest)
	some = slices.DeleteFunc(some, func(l *links.Link) bool { return !s.leadsTo(l, d.Digest) })
	if len(some) > 0 {
		if err := s.reconcile(ctx, d.Workspace, some); err != nil {
			return err
		}
	}
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		if len(some) > 0 {
			witness := some[len(some)-1]
			batch.Queue(`UPDATE destinations SET walked = walked + $5, witness_code = $6, witness_domain = $7`+sameWalk,
				d.Workspace, d.Digest, d.Walks, d.Cursor, len(some), witness.Code, witness.Domain)
		}
		batch.Queue(`UPDATE destinations SET walk = $5`+sameWalk, d.Workspace, d.Digest, d.Walks, d.Cursor, next)
		if err := tx.SendBatch(ctx, &batch).Close(); err != nil || !last {
			return err
		}
		return d.finish(ctx, tx, next)
	})
}

// finish drops a destination that has no link left, and tells webhooks of one that has broken or is back.
func (d unsettled) finish(ctx context.Context, tx pgx.Tx, cursor string) error {
	this := []any{d.Workspace, d.Digest, d.Walks, cursor}
	if _, err := tx.Exec(ctx, `DELETE FROM destinations`+sameWalk+` AND walked = 0 AND withheld_at IS NULL`,
		this...); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE destinations SET walk = NULL, link_count = walked`+sameWalk, this...)
	if err != nil {
		return err
	}
	news, err := postgres.Row[Destination](ctx, tx, pgx.ErrNoRows, `
		UPDATE destinations SET announced = NOT announced`+byDigest+`
		AND walk IS NULL AND announced <> (state = 'broken') RETURNING `+destinationColumns, d.Workspace, d.Digest)
	if err != nil {
		return postgres.IfNone(err, nil)
	}
	event := webhooks.DestinationRecovered
	if news.State == links.HealthBroken {
		event = webhooks.DestinationBroken
	}
	return webhooks.Queue(ctx, tx, d.Workspace, event, news.URL, news)
}

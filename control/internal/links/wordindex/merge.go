package wordindex

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Merge joins the small blocks that single creates and edits leave.
func Merge(ctx context.Context, db postgres.Querier) error {
	type block struct {
		ID        int64
		Workspace int32
		Newest    time.Time
		Keys      []byte
	}
	for after := (block{}); ; {
		rows, _ := db.Query(ctx, `
			SELECT id, workspace_id, newest, keys FROM link_words WHERE size < 64 AND (workspace_id, newest) > ($1, $2)
			ORDER BY workspace_id, newest LIMIT 2000`, after.Workspace, after.Newest)
		small, err := pgx.CollectRows(rows, pgx.RowToStructByPos[block])
		if err != nil || len(small) == 0 {
			return err
		}
		var (
			ids  []int64
			keys []linkkey.Key
		)
		for i, b := range small {
			own, err := wire.DecodeKeys(b.Keys)
			if err != nil {
				return err
			}
			ids, keys = append(ids, b.ID), append(keys, own...)
			if len(keys) < blockLinks/2 && i+1 < len(small) && small[i+1].Workspace == b.Workspace {
				continue
			}
			if err := merge(ctx, db, ids, keys); err != nil {
				return err
			}
			ids, keys = nil, nil
		}
		after = small[len(small)-1]
	}
}

func merge(ctx context.Context, db postgres.Querier, blocks []int64, keys []linkkey.Key) error {
	if len(blocks) < 2 {
		return nil
	}
	_, err := db.Exec(ctx, `
		WITH old AS (DELETE FROM link_words WHERE id = ANY($1) RETURNING *)
		INSERT INTO link_words (workspace_id, oldest, newest, size, keys, words)
		SELECT workspace_id, min(oldest), max(newest), $2, $3,
			array_to_tsvector(ARRAY(SELECT DISTINCT unnest(tsvector_to_array(words)) FROM old))
		FROM old GROUP BY workspace_id`, blocks, len(keys), wire.AppendKeys(nil, keys))
	return err
}

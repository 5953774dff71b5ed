package wordindex

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Purge rebuilds every block that has one of the links, which were made at those moments.
func (r Rebuilder) Purge(ctx context.Context, workspace int32, keys []linkkey.Key, moments []time.Time) error {
	if len(keys) == 0 {
		return nil
	}
	// A rebuild that is under way may have read the links as they were.
	if _, err := r.DB.Exec(ctx, `SELECT pg_advisory_xact_lock($1, 1)`, postgres.LockWords); err != nil {
		return err
	}
	if err := r.DB.WaitForCommits(ctx); err != nil {
		return err
	}
	blocks, err := r.blocksWith(ctx, workspace, keys, moments)
	if err != nil {
		return err
	}
	// Two, so that one reads its links while the other cuts them into words.
	rebuilding, ctx := errgroup.WithContext(ctx)
	rebuilding.SetLimit(2)
	for len(blocks) > 0 {
		ids, _ := take(blocks)
		blocks = blocks[len(ids):]
		rebuilding.Go(func() error { return r.DB.Tx(ctx, func(tx pgx.Tx) error { return r.Rebuild(ctx, tx, ids) }) })
	}
	return rebuilding.Wait()
}

func (r Rebuilder) blocksWith(
	ctx context.Context, workspace int32, keys []linkkey.Key, moments []time.Time,
) (blocks []sized, err error) {
	wanted := make(map[linkkey.Key]bool, len(keys))
	for _, key := range keys {
		wanted[key] = true
	}
	var block sized
	var encoded []byte
	rows, _ := r.DB.Query(ctx, `SELECT id, size, keys FROM link_words WHERE workspace_id + 0 = $1
		AND tstzrange(oldest, newest, '[]')
			&& (SELECT range_agg(tstzrange(at, at, '[]')) FROM unnest($2::timestamptz[]) at)
		ORDER BY oldest`, workspace, moments)
	_, err = pgx.ForEachRow(rows, []any{&block.ID, &block.Size, &encoded}, func() error {
		own, err := wire.DecodeKeys(encoded)
		if slices.ContainsFunc(own, func(key linkkey.Key) bool { return wanted[key] }) {
			blocks = append(blocks, block)
		}
		return err
	})
	return blocks, err
}

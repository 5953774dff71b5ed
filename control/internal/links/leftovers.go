package links

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// The word index and the archive keep many links in a row, which a write does not wait to rebuild. It notes what it
// leaves there, in its own transaction.

// leftovers are those of one workspace.
type leftovers struct {
	keys    []linkkey.Key // whose earlier words must go
	moments []time.Time
	blocks  []int64 // of the archive, which have a body that their link no longer uses
}

type leftoversByWorkspace map[int32]*leftovers

func (all leftoversByWorkspace) of(workspace int32) *leftovers {
	if all[workspace] == nil {
		all[workspace] = &leftovers{moments: []time.Time{}, blocks: []int64{}}
	}
	return all[workspace]
}

func (all leftoversByWorkspace) addWords(l *Link) {
	left := all.of(l.Workspace)
	left.keys, left.moments = append(left.keys, l.Key), append(left.moments, l.CreatedAt)
}

func (all leftoversByWorkspace) addBody(l *Link) {
	if l.archive > 0 {
		left := all.of(l.Workspace)
		left.blocks = append(left.blocks, l.archive)
	}
}

func (all leftoversByWorkspace) queue(batch *pgx.Batch) {
	for workspace, left := range all {
		batch.Queue(`INSERT INTO link_leftovers (workspace_id, keys, moments, blocks) VALUES ($1, $2, $3, $4)`,
			workspace, wire.AppendKeys(nil, left.keys), left.moments, slices.Compact(left.blocks))
	}
}

// maxLeftovers is about how many links one turn of ClearLeftovers takes.
const maxLeftovers = 20_000

// ClearLeftovers takes out of the word index and the archive what the writes so far have left there.
func (s *Service) ClearLeftovers(ctx context.Context) error {
	if indexed, err := s.db.Migrated(ctx, wordAgesMigration); !indexed {
		return err
	}
	last, err := postgres.Value[int64](ctx, s.db, `SELECT coalesce(max(id), 0) FROM link_leftovers`)
	if err != nil {
		return err
	}
	for {
		all, ids, err := s.readLeftovers(ctx, last)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := s.db.WaitForCommits(ctx); err != nil {
			return err
		}
		for workspace, left := range all {
			if err := s.wordIndex().Purge(ctx, workspace, left.keys, left.moments); err != nil {
				return err
			}
			for _, block := range slices.Compact(slices.Sorted(slices.Values(left.blocks))) {
				if err := s.db.Tx(ctx, func(tx pgx.Tx) error { return SweepBlock(ctx, tx, block) }); err != nil {
					return err
				}
			}
		}
		if _, err := s.db.Exec(ctx, `DELETE FROM link_leftovers WHERE id = ANY($1)`, ids); err != nil {
			return err
		}
	}
}

func (s *Service) readLeftovers(ctx context.Context, last int64) (all leftoversByWorkspace, ids []int64, err error) {
	var (
		id        int64
		workspace int32
		encoded   []byte
		row       leftovers
	)
	all = leftoversByWorkspace{}
	rows, _ := s.db.Query(ctx, `
		SELECT id, workspace_id, keys, moments, blocks FROM (
			SELECT *, sum(cardinality(moments)) OVER (ORDER BY id) AS links
			FROM link_leftovers WHERE id <= $1 ORDER BY id LIMIT 1000) l
		WHERE links - cardinality(moments) < $2`, last, maxLeftovers)
	_, err = pgx.ForEachRow(rows, []any{&id, &workspace, &encoded, &row.moments, &row.blocks}, func() error {
		keys, err := wire.DecodeKeys(encoded)
		left := all.of(workspace)
		left.keys, left.moments = append(left.keys, keys...), append(left.moments, row.moments...)
		left.blocks, ids = append(left.blocks, row.blocks...), append(ids, id)
		return err
	})
	return all, ids, err
}

// SweepBlock takes the bodies of links that have left out of a block of the archive.
func SweepBlock(ctx context.Context, tx pgx.Tx, id int64) error {
	block, err := postgres.Value[[]byte](ctx, tx, `SELECT block FROM link_archive WHERE id = $1 FOR UPDATE`, id)
	if err != nil {
		return postgres.IfNone(err, nil)
	}
	bodies, err := UnpackBlock(block)
	if err != nil {
		return fmt.Errorf("archive block %d: %w", id, err)
	}
	codes, domains := linkkey.Columns(column(bodies, func(b Body) linkkey.Key { return b.Key }))
	staying, err := postgres.Rows[linkkey.Key](ctx, tx,
		`SELECT l.domain_id, l.code`+ByKeys(tx)+`WHERE l.archive_id + 0 = $3`, codes, domains, id)
	switch {
	case err != nil || len(staying) == len(bodies):
	case len(staying) == 0:
		_, err = tx.Exec(ctx, `DELETE FROM link_archive WHERE id = $1`, id)
	default:
		bodies = slices.DeleteFunc(bodies, func(b Body) bool { return !slices.Contains(staying, b.Key) })
		_, err = tx.Exec(ctx, `UPDATE link_archive SET block = $2 WHERE id = $1`, id, PackBlock(bodies))
	}
	return err
}

// sweepNext is the backfill for what earlier versions have left in the archive.
func sweepNext(ctx context.Context, tx pgx.Tx, place string) (next string, err error) {
	after, _ := page.Decode(place, int64(0))
	ids, err := postgres.Column[int64](ctx, tx, `SELECT id FROM link_archive WHERE id > $1 ORDER BY id LIMIT 20`, after)
	for i := 0; i < len(ids) && err == nil; i++ {
		next, err = page.Encode(ids[i]), SweepBlock(ctx, tx, ids[i])
	}
	return next, err
}

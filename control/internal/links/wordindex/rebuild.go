package wordindex

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// rebuildLinks is about how many links one transaction indexes anew.
const rebuildLinks = 2000

// Rebuilder replaces blocks with new ones, made from their links as they are now.
type Rebuilder struct {
	DB   *postgres.DB
	Load func(context.Context, pgx.Tx, []linkkey.Key) ([]Entry, error)
}

type sized struct {
	ID        int64
	Workspace int32
	Size      int
}

// take returns the IDs of the first blocks that fill a transaction, and how many links they have.
func take(blocks []sized) (ids []int64, links int) {
	for i := 0; i < len(blocks) && links < rebuildLinks; i++ {
		ids, links = append(ids, blocks[i].ID), links+blocks[i].Size
	}
	return ids, links
}

// Merge joins each workspace's loose blocks, once they have enough links for a whole one.
func (r Rebuilder) Merge(ctx context.Context) error {
	for after := (sized{}); ; {
		loose, err := postgres.Rows[sized](ctx, r.DB, `SELECT id, workspace_id, size FROM link_words
			WHERE loose AND (workspace_id, id) > ($1, $2) ORDER BY workspace_id, id LIMIT $3`,
			after.Workspace, after.ID, rebuildLinks)
		if err != nil || len(loose) == 0 {
			return err
		}
		workspace := loose[0].Workspace
		loose = slices.DeleteFunc(loose, func(b sized) bool { return b.Workspace != workspace })
		ids, links := take(loose)
		after = loose[len(ids)-1]
		if links < blockLinks {
			continue
		}
		if err := r.DB.Tx(ctx, func(tx pgx.Tx) error { return r.Rebuild(ctx, tx, ids) }); err != nil {
			return err
		}
	}
}

// RebuildOlder is the backfill for the blocks that earlier versions wrote.
func (r Rebuilder) RebuildOlder(ctx context.Context, tx pgx.Tx, place string) (next string, err error) {
	after, _ := strconv.ParseInt(place, 10, 64) // zero at first
	older, err := postgres.Rows[sized](ctx, tx, `SELECT id, workspace_id, size FROM link_words
		WHERE id > $1 AND loose IS NULL ORDER BY id LIMIT 100`, after)
	if err != nil || len(older) == 0 {
		return "", err
	}
	ids, _ := take(older)
	return strconv.FormatInt(ids[len(ids)-1], 10), r.Rebuild(ctx, tx, ids)
}

// Rebuild replaces some blocks. The words that their links no longer have go with them.
func (r Rebuilder) Rebuild(ctx context.Context, tx pgx.Tx, ids []int64) error {
	var (
		keys    []linkkey.Key
		had     = map[string]bool{}
		encoded []byte
		lexemes []string
	)
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared($1, 1)`, postgres.LockWords); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `SELECT keys, tsvector_to_array(words) FROM link_words WHERE id = ANY($1)`, ids)
	_, err := pgx.ForEachRow(rows, []any{&encoded, &lexemes}, func() error {
		for _, l := range lexemes {
			had[l] = true
		}
		own, err := wire.DecodeKeys(encoded)
		keys = append(keys, own...)
		return err
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	if err := r.DB.WaitForCommits(ctx); err != nil { // a block can show before the links that it was written with
		return err
	}
	slices.SortFunc(keys, linkkey.Compare)
	entries, err := r.Load(ctx, tx, slices.Compact(keys))
	if err != nil {
		return err
	}
	for i := range entries {
		e := &entries[i]
		e.WithCode = true
		eachIndexWord(e.Code, func(word string) { // nothing else records that a code was chosen
			e.WithCode = e.WithCode && (had[lexeme(e.Workspace, word)] || had[lexeme(e.Workspace, coarse(word))])
		})
	}
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_xact_lock($1, 0)`, postgres.LockWords)
	batch.Queue(`DELETE FROM link_words WHERE id = ANY($1)`, ids)
	Queue(&batch, entries)
	return tx.SendBatch(ctx, &batch).Close()
}

package links

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// A block is a format byte and a zstd frame of bodies: key, URL, title and options.
const (
	blockFormat = 1
	// blockBytes closes a block, since reading one link unpacks all of it.
	blockBytes = 32 << 10
)

// Neither fails without options that are wrong.
var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17), zstd.WithLowerEncoderMem(true))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<20))
)

// body is the part of a link that goes to cold storage.
type body struct {
	key                 linkkey.Key
	url, title, options string
}

func packBlock(bodies []body) []byte {
	var plain []byte
	for _, b := range bodies {
		plain = wire.AppendText(wire.AppendText(wire.AppendText(wire.AppendKey(plain, b.key), b.url), b.title), b.options)
	}
	return packer.EncodeAll(plain, []byte{blockFormat})
}

func unpackBlock(block []byte) (bodies []body, err error) {
	outer := wire.NewReader(block)
	if outer.Format(blockFormat); outer.Err() != nil {
		return nil, outer.Err()
	}
	plain, err := unpacker.DecodeAll(block[1:], nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrDamaged, err)
	}
	r := wire.NewReader(plain)
	for r.Len() > 0 {
		bodies = append(bodies, body{r.Key(), string(r.Bytes()), string(r.Bytes()), string(r.Bytes())})
	}
	return bodies, r.Err()
}

// hydrate gives archived links their bodies.
func hydrate(ctx context.Context, db postgres.Querier, links []*Link) error {
	var (
		waiting = map[int64]map[linkkey.Key][]*Link{}
		ids     []int64
		id      int64
		block   []byte
		left    int
	)
	for _, l := range links {
		if l.archive == 0 {
			continue
		}
		if waiting[l.archive] == nil {
			waiting[l.archive], ids = map[linkkey.Key][]*Link{}, append(ids, l.archive)
		}
		waiting[l.archive][l.Key], left = append(waiting[l.archive][l.Key], l), left+1
	}
	if left == 0 {
		return nil
	}
	rows, _ := db.Query(ctx, `SELECT id, block FROM link_archive WHERE id = ANY($1)`, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &block}, func() error {
		bodies, err := unpackBlock(block)
		for _, b := range bodies {
			for _, l := range waiting[id][b.key] {
				if l.URL, l.Title, left = b.url, b.title, left-1; b.options != "" && err == nil {
					err = json.Unmarshal([]byte(b.options), &l.Options)
				}
			}
		}
		return err
	})
	if err == nil && left > 0 {
		return problem.Unavailable(nil, "a link has just left the archive; try again")
	}
	return err
}

// archive moves the bodies of links to cold storage, unless they have changed since they were read.
// Edges need not hear of it: the links answer as before.
func (s *Service) archive(ctx context.Context, links []*Link) error {
	for len(links) > 0 {
		var bodies []body
		for size := 0; len(bodies) < len(links) && size < blockBytes; {
			l := links[len(bodies)]
			b := body{l.Key, l.URL, l.Title, optionsJSON(&l.Options)}
			bodies, size = append(bodies, b), size+len(l.Code)+len(b.url)+len(b.title)+len(b.options)
		}
		moved := slices.SortedFunc(slices.Values(links[:len(bodies)]), func(a, b *Link) int { return linkkey.Compare(a.Key, b.Key) })
		codes, domains := linkkey.Columns(keysOf(moved))
		if _, err := s.DB.Exec(ctx, `
			WITH stored AS (INSERT INTO link_archive (block) VALUES ($4) RETURNING id)
			UPDATE links l SET url = NULL, title = NULL, options = NULL, archive_id = (SELECT id FROM stored)
			FROM unnest($1::text[], $2::integer[], $3::integer[]) AS k(code, domain_id, version)
			WHERE l.code = k.code AND l.domain_id = k.domain_id AND l.version = k.version AND l.archive_id IS NULL`,
			codes, domains, column(moved, func(l *Link) int32 { return int32(l.Version) }), packBlock(bodies)); err != nil {
			return err
		}
		links = links[len(bodies):]
	}
	return nil
}

// Revive brings the bodies of archived links back into their rows. It passes over those that another transaction
// holds, so that the counting of clicks never waits for an edit: the edit revives them, or else their next click.
func (s *Service) Revive(ctx context.Context, keys []linkkey.Key) error {
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		together := max(1, len(keys))
		if postgres.DialectOf(tx).Sharded {
			together = 1 // Citus takes a locking clause only for one shard
		}
		var archived []*Link
		for some := range slices.Chunk(keys, together) {
			from, args := matching(tx, some)
			from += `AND l.archive_id IS NOT NULL FOR NO KEY UPDATE OF l SKIP LOCKED`
			links, err := query(ctx, tx, from, args...)
			if err != nil {
				return err
			}
			archived = append(archived, links...)
		}
		if len(archived) == 0 {
			return nil
		}
		_, err := tx.Exec(ctx, updateLinks(tx), updateArguments(archived)...)
		return err
	})
}

// sweepBlock takes the bodies of links that have left out of a block.
func (s *Service) sweepBlock(ctx context.Context, id int64, block []byte) error {
	bodies, err := unpackBlock(block)
	if err != nil {
		return fmt.Errorf("archive block %d: %w", id, err)
	}
	codes, domains := linkkey.Columns(column(bodies, func(b body) linkkey.Key { return b.key }))
	rows, _ := s.DB.Query(ctx, `SELECT l.domain_id, l.code`+byKeys(s.DB)+`WHERE l.archive_id = $3`, codes, domains, id)
	staying, err := pgx.CollectRows(rows, pgx.RowToStructByPos[linkkey.Key])
	switch {
	case err != nil || len(staying) == len(bodies):
	case len(staying) == 0:
		_, err = s.DB.Exec(ctx, `DELETE FROM link_archive WHERE id = $1`, id)
	default:
		bodies = slices.DeleteFunc(bodies, func(b body) bool { return !slices.Contains(staying, b.key) })
		_, err = s.DB.Exec(ctx, `UPDATE link_archive SET block = $2 WHERE id = $1`, id, packBlock(bodies))
	}
	return err
}

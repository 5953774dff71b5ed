package analytics

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// intake is the content of the batches that one transaction applies.
type intake struct {
	*dictionary
	links    []*clickedLink // in key order
	runs     []*run         // by link, then by time
	misses   map[missCell]int64
	archived []linkkey.Key

	batches           int
	received, redated int64
	stored            Total
}

type clickedLink struct {
	key    linkkey.Key
	count  int
	clicks []click

	// From the link's row. The workspace stays zero if there is none.
	workspace            int32
	campaign, externalID *string
	tags                 []string
	tagsLiteral          *string // unnest cannot take an array of arrays
}

// run is one link's clicks within one quarter-hour, oldest first.
type run struct {
	link    *clickedLink
	clicks  []click
	slot    int32
	expired bool // too old to be kept singly
}

func (r *run) start() int64 { return r.clicks[0].at }

func gather(batches []*wire.Batch, d *describer, now int64) (*intake, error) {
	in := &intake{dictionary: &d.dictionary, misses: map[missCell]int64{}, batches: len(batches)}
	expected := 0
	for _, batch := range batches {
		expected += batch.Clicks
	}
	byKey := make(map[linkkey.Key]*clickedLink, expected/8)
	clicks, owners := make([]click, 0, expected), make([]*clickedLink, 0, expected)
	for _, batch := range batches {
		in.addMisses(batch.Misses, plausible(batch.UnixMilli, now))
		err := batch.Each(func(raw *wire.Click) {
			link := byKey[linkkey.Key{Domain: raw.Domain, Code: string(raw.Code)}]
			if link == nil {
				link = &clickedLink{key: linkkey.Key{Domain: raw.Domain, Code: string(raw.Code)}}
				if byKey[link.key] = link; storable(link.key) {
					in.links = append(in.links, link)
				}
			}
			at := plausible(raw.UnixMilli, now)
			if at != raw.UnixMilli {
				in.redated++
			}
			link.count++
			clicks, owners = append(clicks, d.describe(raw, at)), append(owners, link)
		})
		if err != nil {
			return nil, err
		}
	}
	in.received = int64(len(clicks))
	// One allocation, shared out, in place of a growing slice for each link.
	room := make([]click, len(clicks))
	for i, link := range owners {
		if link.clicks == nil {
			link.clicks, room = room[:0:link.count], room[link.count:]
		}
		link.clicks = append(link.clicks, clicks[i])
	}
	slices.SortFunc(in.links, func(a, b *clickedLink) int { return linkkey.Compare(a.key, b.key) })
	return in, nil
}

// storable is false for a key that Postgres would refuse, and which so names no link.
func storable(key linkkey.Key) bool { return key.Domain <= math.MaxInt32 && isText(key.Code) }

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// findLinks reads the links' rows, without locks, and forgets the links that have none.
func (in *intake) findLinks(ctx context.Context, tx pgx.Tx) error {
	codes, domains := make([]string, len(in.links)), make([]int32, len(in.links))
	for i, link := range in.links {
		codes[i], domains[i] = link.key.Code, int32(link.key.Domain)
	}
	rows, _ := tx.Query(ctx, `
		SELECT k.n, l.* FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n),
		LATERAL (
			SELECT workspace_id, campaign, external_id, tags, tags::text, archive_id IS NOT NULL
			FROM links WHERE code = k.code AND domain_id = k.domain_id`+postgres.DialectOf(tx).Narrow("code", "$1")+`
		) l`, codes, domains)
	var n int64
	var row clickedLink
	var archived bool
	_, err := pgx.ForEachRow(rows, []any{&n, &row.workspace, &row.campaign, &row.externalID, &row.tags, &row.tagsLiteral, &archived}, func() error {
		link := in.links[n-1]
		row.key, row.count, row.clicks = link.key, link.count, link.clicks
		*link, row = row, clickedLink{}
		slices.Sort(link.tags)
		link.tags = slices.Compact(link.tags)
		if archived {
			in.archived = append(in.archived, link.key)
		}
		return nil
	})
	in.links = slices.DeleteFunc(in.links, func(link *clickedLink) bool { return link.workspace == 0 })
	return err
}

func (in *intake) cutRuns(lane int32, horizon int64) {
	for _, link := range in.links {
		slices.SortFunc(link.clicks, func(a, b click) int { return cmp.Compare(a.at, b.at) })
		in.stored = in.stored.plus(totalOf(link.clicks))
		for rest := link.clicks; len(rest) > 0; {
			n := 1
			for n < len(rest) && quarterOf(rest[n].at) == quarterOf(rest[0].at) {
				n++
			}
			in.runs = append(in.runs, &run{link: link, clicks: rest[:n], slot: lane, expired: rest[0].at < horizon})
			rest = rest[n:]
		}
	}
}

// packDays lists the days that the intake has packs for.
func (in *intake) packDays() []int32 {
	var days []int32
	for _, r := range in.runs {
		if !r.expired {
			days = append(days, dayOf(r.start()))
		}
	}
	slices.Sort(days)
	return slices.Compact(days)
}

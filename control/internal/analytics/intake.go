package analytics

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics/period"
	"pipit/control/internal/links/linkdb"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Intake is the content of the batches that one transaction applies.
type Intake struct {
	*Dictionary
	links    []*ClickedLink // in key order
	Runs     []*Run         // by link, then by time
	Misses   map[MissCell]int64
	archived []linkkey.Key

	batches           int
	received, redated int64
	stored            Total
}

// ClickedLink is a link with its clicks in an intake.
type ClickedLink struct {
	Key           linkkey.Key
	count         int
	clicks        []Record
	linkdb.Labels // its workspace stays zero if the link has no row
}

// Run is one link's clicks within one quarter-hour, oldest first.
type Run struct {
	Link    *ClickedLink
	Clicks  []Record
	Slot    int32
	Expired bool // too old to be kept singly
}

// Start returns the moment of the first click.
func (r *Run) Start() int64 { return r.Clicks[0].At }

func gather(batches []*wire.Batch, d *describer, now int64) (*Intake, error) {
	in := &Intake{Dictionary: &d.Dictionary, Misses: map[MissCell]int64{}, batches: len(batches)}
	expected := 0
	for _, batch := range batches {
		expected += batch.Clicks
	}
	byKey := make(map[linkkey.Key]*ClickedLink, expected/8)
	clicks, owners := make([]Record, 0, expected), make([]*ClickedLink, 0, expected)
	for _, batch := range batches {
		in.addMisses(batch.Misses, plausible(batch.UnixMilli, now))
		err := batch.Each(func(raw *wire.Click) {
			link := byKey[linkkey.Key{Domain: raw.Domain, Code: string(raw.Code)}]
			if link == nil {
				link = &ClickedLink{Key: linkkey.Key{Domain: raw.Domain, Code: string(raw.Code)}}
				byKey[link.Key] = link
				if storable(link.Key) {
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
	room := make([]Record, len(clicks))
	for i, link := range owners {
		if link.clicks == nil {
			link.clicks, room = room[:0:link.count], room[link.count:]
		}
		link.clicks = append(link.clicks, clicks[i])
	}
	slices.SortFunc(in.links, func(a, b *ClickedLink) int { return linkkey.Compare(a.Key, b.Key) })
	return in, nil
}

// storable is false for a key that Postgres would refuse, and which so names no link.
func storable(key linkkey.Key) bool { return key.Domain <= math.MaxInt32 && isText(key.Code) }

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// FindLinks reads the links' rows, without locks, and forgets the links that have none.
// Their campaigns are labels from here on.
func (in *Intake) FindLinks(ctx context.Context, tx pgx.Tx) error {
	keys := make([]linkkey.Key, len(in.links))
	for i, link := range in.links {
		keys[i] = link.Key
	}
	err := linkdb.EachLabels(ctx, tx, keys, func(i int, labels linkdb.Labels) {
		slices.Sort(labels.Tags)
		labels.Tags = slices.Compact(labels.Tags)
		in.links[i].Labels = labels
		if labels.Archived {
			in.archived = append(in.archived, keys[i])
		}
	})
	in.links = slices.DeleteFunc(in.links, func(link *ClickedLink) bool { return link.Workspace == 0 })
	if err != nil {
		return err
	}
	return labelCampaigns(ctx, tx, in.links)
}

// CutRuns fills in Runs, each with the lane as its slot.
func (in *Intake) CutRuns(lane int32, horizon int64) {
	for _, link := range in.links {
		slices.SortFunc(link.clicks, func(a, b Record) int { return cmp.Compare(a.At, b.At) })
		in.stored = in.stored.Plus(TotalOf(link.clicks))
		for rest := link.clicks; len(rest) > 0; {
			n := 1
			for n < len(rest) && period.QuarterOf(rest[n].At) == period.QuarterOf(rest[0].At) {
				n++
			}
			in.Runs = append(in.Runs, &Run{Link: link, Clicks: rest[:n], Slot: lane, Expired: rest[0].At < horizon})
			rest = rest[n:]
		}
	}
}

// Groups lists the scopes that a link's clicks belong to, besides its own.
func (link *ClickedLink) Groups() []Scope {
	scopes := make([]Scope, 0, 4+len(link.Tags))
	scopes = append(scopes, Scope{Workspace: link.Workspace}, Scope{Workspace: link.Workspace, Domain: link.Key.Domain})
	if campaign := OrEmpty(link.Campaign); campaign != "" {
		scopes = append(scopes, Scope{Workspace: link.Workspace, Campaign: campaign})
	}
	for _, tag := range link.Tags {
		if tag != "" {
			scopes = append(scopes, Scope{Workspace: link.Workspace, Tag: tag})
		}
	}
	return scopes
}

// MissCell is where 404s are counted.
type MissCell struct{ Domain, Quarter int32 }

func (in *Intake) addMisses(misses []wire.Misses, at int64) {
	for _, m := range misses {
		if m.Domain <= math.MaxInt32 {
			// Capped, so that no batch can overflow a sum.
			in.Misses[MissCell{int32(m.Domain), period.QuarterOf(at)}] += int64(min(m.Count, math.MaxUint32))
		}
	}
}

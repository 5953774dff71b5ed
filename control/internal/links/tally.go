package links

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/page"
	"pipit/shared/linkkey"
)

// The kinds of link_tallies.
const (
	TallyAll      = "all"
	TallyCampaign = "campaign"
	TallyTag      = "tag"
)

type tallyKey struct {
	workspace   int32
	kind, label string
}

// tally is what a transaction adds to the counts of links.
type tally map[tallyKey]int64

func (t tally) add(l *Link, n int64) {
	if l.Deleted {
		return
	}
	t[tallyKey{l.Workspace, TallyAll, ""}] += n
	if l.Campaign != "" {
		t[tallyKey{l.Workspace, TallyCampaign, l.Campaign}] += n
	}
	for _, tag := range l.Tags {
		t[tallyKey{l.Workspace, TallyTag, tag}] += n
	}
}

func (t tally) queue(batch *pgx.Batch) {
	maps.DeleteFunc(t, func(_ tallyKey, n int64) bool { return n == 0 })
	if len(t) == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(t), func(a, b tallyKey) int { // in lock order
		return cmp.Or(cmp.Compare(a.workspace, b.workspace), cmp.Compare(a.kind, b.kind), cmp.Compare(a.label, b.label))
	})
	workspaces := column(keys, func(k tallyKey) int32 { return k.workspace })
	kinds := column(keys, func(k tallyKey) string { return k.kind })
	labels := column(keys, func(k tallyKey) string { return k.label })
	added := column(keys, func(k tallyKey) int64 { return t[k] })
	batch.Queue(`
		INSERT INTO link_tallies AS t (workspace_id, kind, label, folded, links)
		SELECT * FROM unnest($1::integer[], $2::text[], $3::text[], $4::text[], $5::bigint[])
		ON CONFLICT (workspace_id, kind, label) DO UPDATE SET links = t.links + excluded.links`,
		workspaces, kinds, labels, column(labels, foldLabel), added)
	if slices.Min(added) < 0 {
		batch.Queue(`
			DELETE FROM link_tallies t
			USING unnest($1::integer[], $2::text[], $3::text[]) AS k(workspace_id, kind, label)
			WHERE (t.workspace_id, t.kind, t.label) = (k.workspace_id, k.kind, k.label) AND t.links <= 0`,
			workspaces, kinds, labels)
	}
}

// queueTally counts some links in, and their earlier versions out. While the backfill runs, it leaves to that the
// links which it has yet to reach.
func (s *Service) queueTally(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, in, out []*Link) error {
	if len(in) == 0 {
		return nil
	}
	place, finished, err := s.db.PinBackfill(ctx, tx, TallyMigration)
	if err != nil {
		return err
	}
	reached, err := page.Decode(place, linkkey.Key{})
	t := tally{}
	for n, links := range map[int64][]*Link{1: in, -1: out} {
		for _, l := range links {
			if finished || linkkey.Compare(l.Key, reached) <= 0 {
				t.add(l, n)
			}
		}
	}
	t.queue(batch)
	return err
}

// tallyNext is the backfill of the counts. Writes wait for each step, so it is short.
func tallyNext(ctx context.Context, tx pgx.Tx, place string) (next string, err error) {
	var l Link
	l.Key, err = page.Decode(place, linkkey.Key{})
	if err != nil {
		return "", err
	}
	t := tally{}
	rows, _ := tx.Query(ctx, `SELECT code, domain_id, workspace_id, deleted, campaign, tags FROM links
		WHERE (code, domain_id) > ($1, $2) ORDER BY code, domain_id LIMIT 2000`, l.Code, l.Domain)
	columns := []any{&l.Code, &l.Domain, &l.Workspace, &l.Deleted, (*text)(&l.Campaign), &l.Tags}
	read, err := pgx.ForEachRow(rows, columns, func() error {
		t.add(&l, 1)
		return nil
	})
	if err != nil || read.RowsAffected() == 0 {
		return "", err
	}
	var batch pgx.Batch
	t.queue(&batch)
	return page.Encode(l.Key), tx.SendBatch(ctx, &batch).Close()
}

package links

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// insert stores the links that no claim has decided, and finds out who has the codes that are taken.
func (a *attempt) insert(ctx context.Context) error {
	var pending []*creation
	for _, c := range a.all {
		if c.open() && a.keyDuplicates[c] == nil && a.reuseDuplicates[c] == nil {
			pending = append(pending, c)
		}
	}
	if len(pending) == 0 {
		return nil
	}
	pending = inKeyOrder(pending)
	inserted, err := a.insertOnLiveDomains(ctx, pending)
	if err != nil {
		return err
	}
	var taken []*creation
	for _, c := range pending {
		switch {
		case inserted[c.link.Key]: // the first of those that want it
			c.result = c.link
			delete(inserted, c.link.Key)
		case c.generated:
			a.collided = append(a.collided, c)
		default:
			taken = append(taken, c)
		}
	}
	if len(a.collided)+len(a.refused) > 0 {
		return errAgain
	}
	if len(taken) > 0 {
		a.conflicts.note()
	}
	holders, err := Load(ctx, a.tx, column(taken, func(c *creation) linkkey.Key { return c.link.Key }))
	for _, c := range taken {
		if l := holders[c.link.Key]; c.adopt && l != nil && l.openTo(c.actor) && l.URL == c.link.URL {
			c.result, c.reused = l, true
		} else {
			c.err = problem.Conflict("code", "%s is taken on %s; a code stays taken even after its link is deleted",
				c.link.Spelled(), c.domain.Name)
		}
	}
	return err
}

func inKeyOrder(all []*creation) []*creation {
	return slices.SortedStableFunc(slices.Values(all),
		func(x, y *creation) int { return linkkey.Compare(x.link.Key, y.link.Key) })
}

func (a *attempt) insertOnLiveDomains(ctx context.Context, sorted []*creation) (map[linkkey.Key]bool, error) {
	var (
		batch    pgx.Batch
		key      linkkey.Key
		inserted = make(map[linkkey.Key]bool, len(sorted))
	)
	a.queueDomainGuard(&batch, sorted)
	const insert = insertLinks + ` ON CONFLICT DO NOTHING RETURNING code, domain_id`
	batch.Queue(insert, insertArguments(column(sorted, linkOf))...).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&key.Code, &key.Domain}, func() error {
			inserted[key] = true
			return nil
		})
		return err
	})
	return inserted, a.tx.SendBatch(ctx, &batch).Close()
}

// queueDomainGuard refuses the creations whose domain is deleted, and keeps the others' from being so until the commit.
func (a *attempt) queueDomainGuard(batch *pgx.Batch, all []*creation) {
	var domains []uint32
	for _, c := range all {
		if !c.domain.Default && !slices.Contains(domains, c.domain.ID) {
			domains = append(domains, c.domain.ID)
		}
	}
	if len(domains) == 0 || a.dryRun != nil { // which may have planned to bring a deleted one back
		return
	}
	// Deleting a domain takes this lock alone, and may have happened on another instance.
	batch.Queue(`SELECT pg_advisory_xact_lock_shared($1, id) FROM unnest($2::integer[]) id`,
		postgres.LockDomains, domains)
	batch.Queue(`SELECT id FROM domains WHERE id = ANY($1) AND deleted`, domains).Query(func(rows pgx.Rows) error {
		deleted, err := pgx.CollectRows(rows, pgx.RowTo[uint32])
		for _, c := range all {
			if slices.Contains(deleted, c.domain.ID) {
				a.refuse(c, problem.Invalid("domain", "%s was deleted", c.domain.Name))
			}
		}
		return err
	})
}

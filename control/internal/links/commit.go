package links

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/postgres"
	"pipit/control/internal/problem"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

var (
	// errAgain rolls a transaction back so that it can run with a row refused or a code replaced.
	errAgain  = errors.New("links: the transaction must run again")
	errDryRun = errors.New("links: dry run")
)

// maxCollisions ends a search for free codes that cannot succeed.
const maxCollisions = 100

// commit gives each creation its outcome. The caller publishes, before it tells anyone.
func (s *Service) commit(ctx context.Context, all []*creation, dryRun bool) (publish func()) {
	publish = func() {}
	for collisions := 0; len(all) > 0; {
		attempt := &attempt{Service: s, all: all, dryRun: dryRun}
		err := s.DB.Tx(ctx, func(tx pgx.Tx) error { return attempt.run(ctx, tx) })
		switch {
		case err == nil:
			return func() { s.publish(ctx, attempt.head, attempt.written) }
		case errors.Is(err, errDryRun):
			return publish
		case errors.Is(err, errAgain) && len(attempt.refused) > 0:
			all = slices.DeleteFunc(slices.Clone(all), func(c *creation) bool { return attempt.refused[c] })
			continue
		case errors.Is(err, errAgain):
			if collisions++; collisions > maxCollisions {
				err = problem.Unavailable(nil, "found no free code; the operator should lower --code-density")
			} else if err = attempt.replaceCodes(ctx); err == nil {
				continue
			}
		case len(all) > 1 && postgres.Code(err) != "" && !postgres.IsOutage(err):
			// The database refused one of the rows. Halving finds it.
			s.commit(ctx, all[:len(all)/2], dryRun)()
			return s.commit(ctx, all[len(all)/2:], dryRun)
		}
		for _, c := range all {
			c.outcome = outcome{err: err}
		}
		break
	}
	return publish
}

// attempt is one run of a group's transaction.
type attempt struct {
	*Service
	tx     pgx.Tx
	all    []*creation
	dryRun bool
	// twins maps a creation to an earlier one in the group that holds its claim.
	keyTwins, reuseTwins map[*creation]*creation
	claimed              []*creation // that hold an idempotency key

	written  []*Link
	head     wire.Cursor
	refused  map[*creation]bool
	collided []*creation
}

func (a *attempt) run(ctx context.Context, tx pgx.Tx) error {
	*a = attempt{Service: a.Service, tx: tx, all: a.all, dryRun: a.dryRun}
	for _, c := range a.all {
		c.outcome = outcome{}
	}
	for _, step := range []func(context.Context) error{a.claimKeys, a.claimReuse, a.insert, a.refuseLoops} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	var batch pgx.Batch
	if a.settleClaims(&batch); a.dryRun {
		return errDryRun
	}
	byActor := map[access.Actor][]*Link{}
	var indexed []indexed
	for _, c := range a.all {
		if c.result == c.link {
			a.written, byActor[c.actor] = append(a.written, c.link), append(byActor[c.actor], c.link)
			indexed = append(indexed, c.link.forIndex(!c.generated))
		}
	}
	for actor, links := range byActor {
		a.queueAudit(ctx, &batch, actor, "link.created", "", links)
	}
	queueCampaigns(&batch, a.written)
	queueWords(&batch, indexed)
	var err error
	a.head, err = finish(ctx, tx, &batch, a.written)
	return err
}

func (a *attempt) refuse(c *creation, err error) {
	if a.refused == nil {
		a.refused = map[*creation]bool{}
	}
	a.refused[c], c.outcome = true, outcome{err: err}
}

// insert stores the links that no claim has settled, and finds out who has the codes that are taken.
func (a *attempt) insert(ctx context.Context) error {
	var pending []*creation
	for _, c := range a.all {
		if c.open() && a.keyTwins[c] == nil && a.reuseTwins[c] == nil {
			pending = append(pending, c)
		}
	}
	if len(pending) == 0 {
		return nil
	}
	slices.SortStableFunc(pending, func(x, y *creation) int { return linkkey.Compare(x.link.Key, y.link.Key) })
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
	holders, err := load(ctx, a.tx, column(taken, func(c *creation) linkkey.Key { return c.link.Key }))
	for _, c := range taken {
		if l := holders[c.link.Key]; c.adopt && l != nil && l.Workspace == c.link.Workspace && l.URL == c.link.URL {
			c.result, c.reused = l, true
		} else {
			c.err = problem.Conflict("code", "%s is taken on %s; a code stays taken even after its link is deleted", c.link.Spelled(), c.domain.Name)
		}
	}
	return err
}

func (a *attempt) insertOnLiveDomains(ctx context.Context, sorted []*creation) (map[linkkey.Key]bool, error) {
	var (
		batch    pgx.Batch
		domains  []uint32
		key      linkkey.Key
		inserted = make(map[linkkey.Key]bool, len(sorted))
	)
	for _, c := range sorted {
		if !c.domain.Default && !slices.Contains(domains, c.domain.ID) {
			domains = append(domains, c.domain.ID)
		}
	}
	if len(domains) > 0 {
		// Deleting a domain takes this lock alone, and may have happened on another instance.
		batch.Queue(`SELECT pg_advisory_xact_lock_shared($1, id) FROM unnest($2::integer[]) id`, postgres.LockDomains, domains)
		batch.Queue(`SELECT id FROM domains WHERE id = ANY($1) AND deleted`, domains).Query(func(rows pgx.Rows) error {
			deleted, err := pgx.CollectRows(rows, pgx.RowTo[uint32])
			for _, c := range sorted {
				if slices.Contains(deleted, c.domain.ID) {
					a.refuse(c, problem.Invalid("domain", "%s was deleted", c.domain.Name))
				}
			}
			return err
		})
	}
	batch.Queue(insertLinks, insertArguments(column(sorted, func(c *creation) *Link { return c.link }))...).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&key.Code, &key.Domain}, func() error {
			inserted[key] = true
			return nil
		})
		return err
	})
	return inserted, a.tx.SendBatch(ctx, &batch).Close()
}

// refuseLoops refuses the last link of the group that closes a loop.
func (a *attempt) refuseLoops(ctx context.Context) error {
	for _, c := range slices.Backward(a.all) {
		if c.result != c.link {
			continue
		}
		if err := a.checkLoop(ctx, a.tx, c.link, c.uses); problem.Is(err, problem.KindInvalid) {
			a.refuse(c, err)
			return errAgain
		} else if err != nil {
			return err
		}
	}
	return nil
}

// replaceCodes gives the next IDs to generated codes that met another link.
func (a *attempt) replaceCodes(ctx context.Context) error {
	for _, c := range a.collided {
		if err := a.generate(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

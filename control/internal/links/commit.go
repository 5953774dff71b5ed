package links

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links/wordindex"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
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
	collisions, optimistic := 0, !dryRun && s.mayInsertOptimistically(all)
	for len(all) > 0 {
		attempt := &attempt{Service: s, all: all, rollBack: dryRun, optimistic: optimistic}
		optimistic = false // only the first attempt
		err := s.db.Tx(ctx, func(tx pgx.Tx) error { return attempt.run(ctx, tx) })
		switch {
		case err == nil:
			if slices.ContainsFunc(all, func(c *creation) bool { return c.reused && c.reuse != digest{} }) {
				s.repeats.note()
			}
			return func() { s.Publish(ctx, attempt.head, attempt.written) }
		case attempt.optimistic && postgres.Code(err) == postgres.UniqueViolation:
			continue
		case errors.Is(err, errDryRun):
			err = s.dryRun.keepLinks(ctx, all)
			if err == nil {
				return publish
			}
		case errors.Is(err, errAgain) && len(attempt.refused) > 0:
			all = slices.DeleteFunc(slices.Clone(all), func(c *creation) bool { return attempt.refused[c] })
			continue
		case errors.Is(err, errAgain):
			collisions++
			if collisions > maxCollisions {
				err = problem.Unavailable(nil, "found no free code; the operator should lower --code-density")
				break
			}
			err = attempt.replaceCodes(ctx)
			if err == nil {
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
	tx                   pgx.Tx
	all                  []*creation
	rollBack, optimistic bool
	compact              bool // rows can have the form that earlier versions cannot read
	// duplicates maps a creation to an earlier one in the group that holds its claim.
	keyDuplicates, reuseDuplicates map[*creation]*creation
	claimed                        []*creation // that hold an idempotency key

	written  []*Link
	head     wire.Cursor
	refused  map[*creation]bool
	collided []*creation
}

func (a *attempt) run(ctx context.Context, tx pgx.Tx) error {
	*a = attempt{Service: a.Service, tx: tx, all: a.all, rollBack: a.rollBack, optimistic: a.optimistic}
	for _, c := range a.all {
		c.outcome, c.link.filled = outcome{}, nil // an earlier attempt's templates went with it
	}
	if err := a.takeTurn(ctx); err != nil {
		return err
	}
	if err := a.storeTemplates(ctx, tx, column(a.all, linkOf)); err != nil {
		return err
	}
	store := a.storeWithClaims
	if a.optimistic {
		store = a.queueOptimistically
	}
	var batch pgx.Batch
	if err := store(ctx, &batch); err != nil {
		return err
	}
	byActor := map[access.Actor][]*Link{}
	var indexed []wordindex.Entry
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
	wordindex.Queue(&batch, indexed)
	err := queueImported(ctx, tx, &batch, a.written)
	if err != nil {
		return err
	}
	if err := a.queueTally(ctx, tx, &batch, a.written, nil); err != nil {
		return err
	}
	a.head, err = Commit(ctx, tx, &batch, a.written)
	return err
}

func (a *attempt) storeWithClaims(ctx context.Context, batch *pgx.Batch) error {
	steps := []func(context.Context) error{a.restoreRivals, a.claimKeys, a.claimReuse, a.insert, a.refuseLoops}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	a.finishClaims(batch)
	if a.rollBack {
		return errDryRun
	}
	return nil
}

func (a *attempt) refuse(c *creation, err error) {
	if a.refused == nil {
		a.refused = map[*creation]bool{}
	}
	a.refused[c], c.outcome = true, outcome{err: err}
}

// refuseLoops refuses the first link of the group that closes a loop. Each is checked without those that follow it,
// so that the result does not depend on where rows were cut into groups.
func (a *attempt) refuseLoops(ctx context.Context) error {
	later := map[linkkey.Key]bool{}
	for _, c := range a.all {
		if c.result == c.link {
			later[c.link.Key] = true
		}
	}
	for _, c := range a.all {
		if c.result != c.link {
			continue
		}
		delete(later, c.link.Key)
		if err := a.checkLoop(ctx, a.tx, c.link, c.uses, later); problem.Is(err, problem.KindInvalid) {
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

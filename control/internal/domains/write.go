package domains

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/feed"
	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/plumbing/etag"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Draft asks for a domain.
type Draft struct {
	Name            string `json:"name" example:"go.example.com"`
	CaseInsensitive bool   `json:"case_insensitive,omitempty" doc:"Codes match in any case. It cannot be changed later."`
	Settings
}

// write runs work, and sends the domains that it returns to the edges.
func (r *Registry) write(ctx context.Context, work func(pgx.Tx) ([]*Domain, error)) error {
	err := r.db.Tx(ctx, func(tx pgx.Tx) error {
		written, err := work(tx)
		if err != nil || len(written) == 0 {
			return err
		}
		var changes wire.Changes
		for _, d := range written {
			before := cmp.Or(r.table.Load().byID[d.ID], &Domain{})
			if err := r.fleet.Allow(before.UsedSettings, d.UsedSettings); err != nil {
				return err
			}
			changes.Domains = append(changes.Domains, d.forEdges())
		}
		if r.trial != nil {
			r.trial.note(written...)
			return errTrial
		}
		_, err = feed.Append(ctx, tx, &changes)
		return err
	})
	if errors.Is(err, errTrial) {
		return nil
	} else if err != nil {
		return err
	}
	r.onCommit()
	return r.Reload(ctx)
}

func (r *Registry) returning(ctx context.Context, tx pgx.Tx, sql string, args ...any) ([]*Domain, error) {
	rows, _ := tx.Query(ctx, sql+` RETURNING `+columns, args...)
	return pgx.CollectRows(rows, r.scan)
}

// Start makes the base URL's host the default domain. A former default keeps
// its links under its own name, unless that was localhost or an IP address.
func (r *Registry) Start(ctx context.Context) error {
	name := wire.HostName(r.base.Host)
	return r.write(ctx, func(tx pgx.Tx) ([]*Domain, error) {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, 0)`, postgres.LockDomains); err != nil {
			return nil, err
		}
		var current string
		var known bool
		err := tx.QueryRow(ctx, `SELECT name, EXISTS (SELECT FROM domains WHERE name = $1)
			FROM domains WHERE is_default`,
			name).Scan(&current, &known)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
		case err != nil || current == name:
			return nil, err
		case wire.IsLocalName(name) && !wire.IsLocalName(current):
			return nil, nil // local names reach the default domain anyway
		case wire.IsLocalName(current) && known:
			return nil, fmt.Errorf("--base-url: %s is a domain with links of its own, "+
				"and the links of %s would be out of reach; choose another host", name, current)
		case wire.IsLocalName(current):
			return r.returning(ctx, tx, `UPDATE domains SET name = $1, version = version + 1 WHERE is_default`, name)
		}
		former, err := r.returning(ctx, tx,
			`UPDATE domains SET is_default = false, version = version + 1 WHERE is_default`)
		if err != nil {
			return nil, err
		}
		made, err := r.returning(ctx, tx, `
			INSERT INTO domains AS d (name, workspace_id, shared, is_default) VALUES ($1, $2, true, true)
			ON CONFLICT (name) DO UPDATE
			SET shared = true, is_default = true, deleted = false, version = d.version + 1`,
			name, access.DefaultWorkspace)
		return append(former, made...), err
	})
}

// Create registers a domain for the actor's workspace.
func (r *Registry) Create(ctx context.Context, actor access.Actor, draft Draft) (view View, err error) {
	if err := actor.Need(access.Admin); err != nil {
		return view, err
	}
	if draft.Name != "" && wire.IsLocalName(wire.HostName(draft.Name)) {
		return view, problem.Invalid("name", "localhost and IP addresses always serve the default domain")
	}
	name, err := canonical(draft.Name)
	if err != nil {
		return view, problem.Invalid("name", "%v", err)
	}
	wanted := &Domain{Domain: wire.Domain{Name: name}, Workspace: actor.Workspace}
	settings, err := r.check(ctx, actor, wanted, draft.Settings)
	if err != nil {
		return view, err
	}
	if err := r.admit(ctx, actor, name); err != nil {
		return view, err
	}
	err = r.write(ctx, func(tx pgx.Tx) ([]*Domain, error) {
		// A deleted domain comes back with its ID, so that its old codes stay taken.
		made, err := r.returning(ctx, tx, `
			INSERT INTO domains AS d (name, workspace_id, shared, case_insensitive, settings, code_length)
			VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (name) DO UPDATE SET workspace_id = $2, shared = $3, case_insensitive = $4, settings = $5,
			code_length = $6, deleted = false, version = d.version + 1
			WHERE d.deleted`, name, actor.Workspace, draft.Shared, draft.CaseInsensitive, settings, draft.CodeLength)
		if err != nil || len(made) == 0 {
			return nil, cmp.Or(err, errRegistered(name))
		}
		view = r.view(made[0], actor)
		return made, actor.Record(ctx, tx, "domain.created", name, "")
	})
	return view, err
}

// owned finds a domain that the actor may change.
func (r *Registry) owned(ctx context.Context, actor access.Actor, name string) (*Domain, error) {
	if err := actor.Need(access.Admin); err != nil {
		return nil, err
	}
	if err := r.Reload(ctx); err != nil {
		return nil, err
	}
	if d := r.table.Load().named(name); d != nil && !d.Deleted && actor.Has(access.Operator) {
		return d, nil
	}
	d, err := r.Find(ctx, actor, name)
	if err == nil && !d.ManagedBy(actor) {
		return nil, problem.Forbidden("%s is shared, so only the operator may manage it", d.Name)
	}
	return d, err
}

// ManagedBy reports whether the actor answers for what the domain serves.
func (d *Domain) ManagedBy(actor access.Actor) bool {
	return actor.Has(access.Operator) || actor.Has(access.Admin) && d.Workspace == actor.Workspace && !d.Shared
}

// audited moves the operator to the workspace whose log is to show a change of the domain. A shared domain is the
// operator's own matter.
func (d *Domain) audited(actor access.Actor) access.Actor {
	if !d.Shared {
		actor.Workspace = d.Workspace
	}
	return actor
}

// Update changes a domain's settings through edit.
func (r *Registry) Update(ctx context.Context, actor access.Actor, name string,
	edit func(*Settings) error) (view View, err error) {
	d, err := r.owned(ctx, actor, name)
	if err != nil {
		return view, err
	}
	wanted := d.settings()
	if err := cmp.Or(etag.Check(ctx, wanted.ETag()), edit(&wanted)); err != nil {
		return view, err
	}
	settings, err := r.check(ctx, actor, d, wanted)
	if err != nil {
		return view, err
	}
	err = r.write(ctx, func(tx pgx.Tx) ([]*Domain, error) {
		if r.trial != nil { // a planned domain has no row
			planned := *d
			planned.DomainSettings, planned.Shared = settings, wanted.Shared
			return []*Domain{&planned}, nil
		}
		changed, err := r.returning(ctx, tx, `
			UPDATE domains SET settings = $3, shared = $4, code_length = $5, blocked = DEFAULT, version = version + 1
			WHERE id = $1 AND version = $2`, d.ID, d.Version, settings, wanted.Shared, wanted.CodeLength)
		if err != nil || len(changed) == 0 {
			return nil, cmp.Or(err, problem.Conflict("", "someone else has just changed %s; try again", d.Name))
		}
		view = r.view(changed[0], actor)
		return changed, d.audited(actor).Record(ctx, tx, "domain.changed", d.Name, "")
	})
	return view, err
}

// Delete removes a domain that has no links or fallbacks left.
func (r *Registry) Delete(ctx context.Context, actor access.Actor, name string) error {
	d, err := r.owned(ctx, actor, name)
	if err != nil {
		return err
	}
	if d.Default {
		return problem.Conflict("", "%s is the default domain; change --base-url first", d.Name)
	}
	return r.write(ctx, func(tx pgx.Tx) ([]*Domain, error) {
		// Creates hold this lock shared, so none can slip in after the check.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, postgres.LockDomains, d.ID); err != nil {
			return nil, err
		}
		locked, err := r.returning(ctx, tx, `UPDATE domains SET version = version WHERE id = $1`, d.ID)
		if err != nil {
			return nil, err
		}
		if err := etag.Check(ctx, locked[0].settings().ETag()); err != nil {
			return nil, err
		}
		gone, err := r.returning(ctx, tx, `
			UPDATE domains SET deleted = true, settings = '{}', blocked = DEFAULT, version = version + 1
			WHERE id = $1`, d.ID)
		if err != nil {
			return nil, err
		}
		if err := d.checkUnused(ctx, tx); err != nil {
			return nil, err
		}
		// The next owner of the name gets the same ID.
		if _, err := tx.Exec(ctx, `WITH unknown AS (DELETE FROM unknown_codes WHERE domain_id = $1)
			DELETE FROM cutover_codes WHERE domain_id = $1`, d.ID); err != nil {
			return nil, err
		}
		return gone, d.audited(actor).Record(ctx, tx, "domain.deleted", d.Name, "")
	})
}

// checkUnused refuses a domain with anything that would redirect for the name's next owner. Living links come first,
// so that one which is deleted meanwhile is seen as either.
func (d *Domain) checkUnused(ctx context.Context, tx pgx.Tx) error {
	used, err := linkdb.AnyOnDomain(ctx, tx, d.ID)
	if used || err != nil {
		return cmp.Or(err, problem.Conflict("", "%s still has links; delete them first", d.Name))
	}
	keys, err := linkdb.FallbacksOnDomain(ctx, tx, d.ID)
	if len(keys) == 0 || err != nil {
		return err
	}
	return FallbacksError(keys)
}

// FallbacksError names deleted links whose fallbacks must end before their domain can be removed.
type FallbacksError []linkkey.Key

func (FallbacksError) Error() string { return "the domain still has deleted links with a fallback" }

// Flush makes edges distrust all that they and Redis hold of a domain, or of
// every domain if name is empty.
func (r *Registry) Flush(ctx context.Context, actor access.Actor, name string) error {
	var id uint32
	if name != "" {
		d, err := r.owned(ctx, actor, name)
		if err != nil {
			return err
		}
		id, name, actor = d.ID, d.Name, d.audited(actor)
	} else if err := actor.Need(access.Operator); err != nil {
		return err
	}
	return r.write(ctx, func(tx pgx.Tx) ([]*Domain, error) {
		if err := actor.Record(ctx, tx, "cache.invalidated", cmp.Or(name, "everything"), ""); err != nil {
			return nil, err
		}
		// The head stays locked, so the next position is this write's own.
		return r.returning(ctx, tx, `
			UPDATE domains SET version = version + 1,
				flushed = (SELECT position + 1 FROM feed_head WHERE one FOR UPDATE)
			WHERE $1 IN (0, id)`, id)
	})
}

// FlushWith is Flush for the domains that work names, in one transaction with it. No write of a link comes between
// the two.
func (r *Registry) FlushWith(ctx context.Context, work func(pgx.Tx) ([]uint32, error)) error {
	return r.write(ctx, func(tx pgx.Tx) ([]*Domain, error) {
		var position int64 // this write's own, since the head stays locked
		err := tx.QueryRow(ctx, `SELECT position + 1 FROM feed_head WHERE one FOR UPDATE`).Scan(&position)
		if err != nil {
			return nil, err
		}
		ids, err := work(tx)
		if err != nil {
			return nil, err
		}
		return r.returning(ctx, tx, `UPDATE domains SET version = version + 1, flushed = $2 WHERE id = ANY($1)`,
			ids, position)
	})
}

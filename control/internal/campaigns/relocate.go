package campaigns

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// mover says what one of a link's URLs is to become, and the kind of note that it earns, if any.
type mover func(l *links.Link, place, url string) (result, note string)

// apply moves a link's URLs, and returns the new ones. The effect's sample is the first that moved.
func (move mover) apply(l *links.Link) (e effect, moved []safety.Use) {
	e.Code = l.Spelled()
	moved, err := l.Relocate(func(place, url string) string {
		result, note := move(l, place, url)
		if e.From == e.To && (result != url || note != "") {
			e.From, e.To = url, result
		}
		if note != "" && !slices.Contains(e.notes, note) {
			e.notes = append(e.notes, note)
		}
		return result
	})
	if err != nil {
		e.refuse(err)
	}
	return e, moved
}

func (e *effect) refuse(cause error) {
	e.To, e.notes, e.cause = e.From, append(e.notes, refused), cause.Error()
}

// vet tries a move on copies of some links, since the policy's check can take a call to another service.
// Only the links that will change are locked, and a link changes whole or not at all.
func (s *Service) vet(ctx context.Context, workspace int32, some []*links.Link, move mover) (p portion, err error) {
	effects, moved := make([]effect, len(some)), make([][]safety.Use, len(some))
	for i, l := range some {
		effects[i], moved[i] = move.apply(new(*l))
	}
	refusals, err := s.Safety.CheckEach(ctx, workspace, slices.Concat(moved...))
	if problem.Is(err, problem.KindUnavailable) { // the job fails and can be resumed, and others need not wait
		return p, problem.Invalid("", "%v", err)
	} else if err != nil {
		return p, err
	}
	allowed := map[string]bool{}
	for i, l := range some {
		if refusal := cmp.Or(refusals[:len(moved[i])]...); refusal != nil {
			effects[i].refuse(refusal)
		} else if len(moved[i]) > 0 {
			p.keys = append(p.keys, l.Key)
			for _, use := range moved[i] {
				allowed[use.URL.Location] = true
			}
		}
		refusals = refusals[len(moved[i]):]
	}
	p.effects = slices.DeleteFunc(effects, func(e effect) bool { return e.From == "" })
	p.edit = func(l *links.Link) error {
		_, moved := move.apply(l)
		if slices.ContainsFunc(moved, func(use safety.Use) bool { return !allowed[use.URL.Location] }) {
			return errSuperseded
		}
		return nil
	}
	return p, nil
}

// nextOfRewrite reads deleted links too, whose fallbacks still lead somewhere.
func (s *Service) nextOfRewrite(ctx context.Context, job *running) (p portion, err error) {
	r, err := newRewriter(job.Order.From, job.Order.To)
	if err != nil {
		return p, err
	}
	some, cursor, err := s.walk(ctx, job)
	if err != nil || len(some) == 0 {
		return p, err
	}
	move := func(_ *links.Link, _, url string) (string, string) { return r.rewrite(url) }
	p, err = s.vet(ctx, job.Workspace, some, move)
	p.cursor = cursor
	p.size = len(slices.DeleteFunc(some, func(l *links.Link) bool { return l.Deleted }))
	return p, err
}

// noteChanges keeps which versions a step replaced. Their URLs are in the links' history.
func noteChanges(ctx context.Context, tx pgx.Tx, job int64, changed []*links.Link) error {
	codes, domains := linkkey.Columns(links.Keys(changed))
	versions := make([]int32, len(changed))
	for i, l := range changed {
		versions[i] = int32(l.Version) - 1
	}
	_, err := tx.Exec(ctx, `INSERT INTO job_changes (job_id, codes, domains, versions) VALUES ($1, $2, $3, $4)`,
		job, codes, domains, versions)
	return err
}

// nextOfUndo takes back one step of another job.
func (s *Service) nextOfUndo(ctx context.Context, job *running) (p portion, err error) {
	step, err := page.Decode(job.Cursor, int64(0))
	if err != nil {
		return p, err
	}
	var (
		u      undoing
		change wire.Change
		wanted []wire.Change
		keys   []linkkey.Key
	)
	rows, _ := s.DB.Query(ctx, `
		SELECT step, code, domain_id, version
		FROM (SELECT * FROM job_changes WHERE job_id = $1 AND step > $2 ORDER BY step LIMIT 1) c,
			unnest(codes, domains, versions) AS k(code, domain_id, version)`, job.Order.Undoes, step)
	u.replaced = map[linkkey.Key]wire.Change{}
	_, err = pgx.ForEachRow(rows, []any{&step, &change.Key.Code, &change.Key.Domain, &change.Version}, func() error {
		wanted, keys, u.replaced[change.Key] = append(wanted, change), append(keys, change.Key), change
		return nil
	})
	if err != nil || len(wanted) == 0 {
		return p, err
	}
	original, jobErr := s.Rewrite(ctx, job.actor(), job.Order.Undoes)
	found, loadErr := s.Links.Load(ctx, keys)
	u.history, err = s.Links.Versions(ctx, wanted)
	if err := cmp.Or(jobErr, loadErr, err); err != nil {
		return p, err
	}
	u.order = original.Order
	u.rewriter, _ = newRewriter(u.order.From, u.order.To) // a retarget has none
	some := make([]*links.Link, len(keys))
	for i, key := range keys {
		some[i] = found[key] // a link's row never goes away
	}
	p, err = s.vet(ctx, job.Workspace, some, u.move)
	p.size, p.cursor = len(keys), page.Encode(step)
	return p, err
}

// undoing is what one step of a job did.
type undoing struct {
	order Order
	rewriter
	replaced map[linkkey.Key]wire.Change
	history  map[wire.Change]links.Settings
}

// move brings back a URL that is still as the job left it, and leaves every later edit.
func (u *undoing) move(l *links.Link, place, url string) (result, note string) {
	replaced := u.replaced[l.Key]
	settings, known := u.history[replaced]
	switch {
	case l.Deleted:
		return u.moveDeleted(l, url)
	case !known:
		return url, editedSince
	}
	before := settings.Places()[place]
	after := before
	if u.order.Action == "rewrite" {
		after, _ = u.rewrite(before)
	} else if place == "url" {
		then := links.Link{Key: l.Key, Spelling: l.Spelling, Settings: settings}
		_, _ = u.order.retarget(&then) // as it did without error
		after = then.URL
	}
	switch {
	case before == after || url == before:
		return url, ""
	case url != after:
		return url, editedSince
	}
	return before, ""
}

// moveDeleted does without a history. Only if the job was the link's last change is it sure to have written the URL.
func (u *undoing) moveDeleted(l *links.Link, url string) (result, note string) {
	back, note := rewriter{u.to, u.from}.rewrite(url)
	switch {
	case l.Version == u.replaced[l.Key].Version+1:
		return back, note
	case back != url:
		return url, noHistory
	}
	return url, ""
}

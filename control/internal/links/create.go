package links

import (
	"cmp"
	"context"
	"reflect"
	"strconv"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
)

// creation is one link on its way into the table.
type creation struct {
	actor             access.Actor
	domain            *domains.Domain
	link              *Link
	uses              []safety.Use
	generated, random bool
	codeShape
	// adopt takes a link of the same code and URL for this one, so that an import can run again.
	adopt bool
	// renew moves its idempotency key from a link that has been deleted to a new one.
	renew bool
	// Of the draft, for comparing it with a link that was there before.
	password  string
	temporary bool
	// Digests that it claims. Zero means none.
	reuse, idempotency, fingerprint digest

	outcome
	line      int           // of a bulk row
	done      chan struct{} // for a creation in the queue
	described *Result       // if its group has done that
}

type outcome struct {
	result *Link
	reused bool
	err    error
}

func (o *outcome) open() bool { return o.result == nil && o.err == nil }

// Create makes a link, or returns the one that the URL or the idempotency key already has.
func (s *Service) Create(ctx context.Context, actor access.Actor, draft Draft, idempotencyKey string) (View, error) {
	if err := cmp.Or(actor.Need(access.Editor), problem.CheckText("Idempotency-Key", idempotencyKey, 255)); err != nil {
		return View{}, err
	}
	c, err := s.drafter(actor).start(ctx, &draft, idempotencyKey, false)
	if err != nil {
		return View{}, err
	}
	if err := s.safety.Check(ctx, actor.Workspace, c.uses...); err != nil {
		return View{}, err
	}
	c.done = make(chan struct{})
	select {
	case s.creations <- c:
	default:
		return View{}, problem.Unavailable(nil, "too many links are waiting to be stored; try again")
	}
	select {
	case <-c.done:
	case <-ctx.Done():
		return View{}, ctx.Err()
	}
	if c.described != nil {
		return c.described.View, c.described.Err
	}
	results := make([]Result, 1)
	err = s.describe(ctx, []*creation{c}, results)
	return results[0].View, cmp.Or(err, results[0].Err)
}

func (s *Service) commitGroup(ctx context.Context, group []*creation) {
	writing, cancel := context.WithTimeout(ctx, WriteTimeout)
	defer cancel()
	s.commit(writing, group, false)()
	var repeats []*creation
	for _, c := range group {
		if c.reused && c.password == "" { // comparing a password would keep the others waiting
			repeats = append(repeats, c)
		} else {
			close(c.done)
		}
	}
	if len(repeats) > 0 {
		go s.describeRepeats(ctx, repeats)
	}
}

// describeRepeats asks for the clicks of a group's reused links together, while the next group commits.
func (s *Service) describeRepeats(ctx context.Context, repeats []*creation) {
	ctx, cancel := context.WithTimeout(ctx, WriteTimeout)
	defer cancel()
	results := make([]Result, len(repeats))
	err := s.describe(ctx, repeats, results)
	for i, c := range repeats {
		results[i].Err = cmp.Or(err, results[i].Err)
		c.described = &results[i]
		close(c.done)
	}
}

func (s *Service) drafter(actor access.Actor) *drafter {
	return &drafter{s, actor, map[string]*time.Time{}, map[string]bool{}, false}
}

// start prepares a draft, and gives it a code and its claims.
func (p *drafter) start(ctx context.Context, draft *Draft, idempotencyKey string, bulk bool) (*creation, error) {
	var fingerprint digest
	if idempotencyKey != "" {
		// Salted with the key, since the draft can hold a password.
		fingerprint = digestOf(idempotencyKey, string(mustJSON(draft)))
	}
	c, err := p.prepare(ctx, draft)
	if err != nil {
		return nil, err
	}
	c.password, c.temporary = draft.Password, draft.Lifetime == "temporary"
	l, workspace := c.link, strconv.Itoa(int(p.actor.Workspace))
	if idempotencyKey != "" {
		c.idempotency, c.fingerprint = digestOf(workspace, idempotencyKey), fingerprint
	}
	if !c.generated {
		c.adopt = bulk
		return c, nil
	}
	switch domain := strconv.Itoa(int(l.Domain)) + c.scope(); {
	case bulk && l.ExternalID != "":
		c.reuse = digestOf(workspace, domain, l.URL, l.Campaign, l.ExternalID)
	case *cmp.Or(draft.Reuse, new(!bulk)) && !c.random && draft.Past == Past{} && l.bare():
		c.reuse = digestOf(workspace, domain, l.URL)
	}
	return c, p.generate(ctx, c)
}

// bare reports a link that is a URL and nothing else.
func (l *Link) bare() bool {
	rest := l.Settings // checked, so nothing in it is empty without being nil
	rest.URL = ""
	return l.PasswordHash == "" && reflect.ValueOf(&rest).Elem().IsZero()
}

// describe fills in the results. Only links that were there before can have clicks.
func (s *Service) describe(ctx context.Context, all []*creation, results []Result) (err error) {
	var (
		old []*Link
		at  []int
	)
	for i, c := range all {
		results[i].Line, results[i].Err = c.line, c.err
		switch {
		case c.err != nil:
		case c.result != c.link:
			results[i].Differs, results[i].Err = c.checkMatch(ctx)
			if results[i].Err == nil {
				old, at = append(old, c.result), append(at, i)
			}
		default:
			results[i].View, err = s.uncounted(ctx, c.link)
			if err != nil {
				return err
			}
		}
	}
	views, err := s.Views(ctx, old)
	for i, view := range views {
		view.Reused, view.Differs = all[at[i]].reused, results[at[i]].Differs
		if view.Reused && all[at[i]].actor.May(access.ReadLinks.Narrowed()) != nil {
			view.conceal()
		}
		results[at[i]].View = view
	}
	return err
}

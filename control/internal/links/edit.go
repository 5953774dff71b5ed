package links

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/etag"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// Edit is a change to one link.
type Edit struct {
	// Settings may run more than once. It replaces slices and pointers, and never writes through them.
	Settings func(*Settings) error
	// Password replaces the present one unless it is nil. An empty one removes it.
	Password *string
	// Disables says that the link is to be disabled in its own right, even if it is so already with its campaign.
	Disables bool
	// DryRun makes every check, describes the result, and stores nothing.
	DryRun bool
}

// Edit changes a link.
func (s *Service) Edit(ctx context.Context, actor access.Actor, ref Ref, edit Edit) (View, error) {
	var hash string
	err := actor.Need(access.Editor)
	if err == nil && edit.Password != nil && *edit.Password != "" {
		hash, err = password.Hash(ctx, *edit.Password)
	}
	if err != nil {
		return View{}, err
	}
	store := s.applyShared
	if edit.DryRun {
		store = s.try
	}
	return s.edit(ctx, actor, ref, "link.changed", store, func(l *Link) error {
		l.Paused = l.Paused && !edit.Disables
		if edit.Password != nil {
			l.PasswordHash = hash
		}
		return edit.Settings(&l.Settings)
	})
}

// edit runs apply more than once: first to check the new destinations, which can take a
// call to another service, then on the locked row.
func (s *Service) edit(
	ctx context.Context, actor access.Actor, ref Ref, action string,
	store func(context.Context, Change) (View, error), apply func(*Link) error,
) (View, error) {
	l, err := s.Living(ctx, actor, ref)
	if err != nil {
		return View{}, err
	}
	var uses []safety.Use
	checked := func(l *Link) (err error) {
		if l.Deleted {
			return problem.NotFound("the link was deleted")
		}
		if !l.openTo(actor) { // it has just left the key's campaign
			return ErrNoLink
		}
		if err := etag.Check(ctx, versionTag(l.Version)); err != nil {
			return err
		}
		before := l.Settings
		if err := apply(l); err != nil {
			return err
		}
		uses, err = l.check()
		l.keepFailover(&before)
		return cmp.Or(err, actor.NeedLinksOf(l.Campaign))
	}
	had, hadRules := l.Destinations(), l.Rules
	if err := checked(l); err != nil {
		return View{}, err
	}
	// An edit that lands meanwhile puts hadRules in the history.
	earlier := behaviour.WithIDs(hadRules)
	if len(l.Rules) > 0 && !reflect.DeepEqual(l.Rules, hadRules) {
		older, err := s.earlierRules(ctx, l.Key)
		if err != nil {
			return View{}, err
		}
		earlier = append(earlier, older...)
	}
	identified := func(l *Link) error {
		had := l.Rules
		if err := checked(l); err != nil {
			return err
		}
		return l.identify(had, earlier)
	}
	// What the link had stays, so that one which the policy now forbids can still be disabled.
	uses = slices.DeleteFunc(uses, func(use safety.Use) bool { return slices.Contains(had, use) })
	if err := s.safety.Check(ctx, actor.Workspace, uses...); err != nil {
		return View{}, err
	}
	return store(ctx, Change{Actor: actor, Action: action, Keys: []linkkey.Key{l.Key}, Edit: identified})
}

// try makes a change to one link, and rolls it back.
func (s *Service) try(ctx context.Context, change Change) (View, error) {
	change.Confirm = func(pgx.Tx, []*Link) error { return errDryRun }
	links, err := s.Apply(ctx, change)
	if !errors.Is(err, errDryRun) {
		return View{}, err
	}
	return s.view(ctx, links[0])
}

// Delete reduces a link to a tombstone. Its code stays taken.
func (s *Service) Delete(ctx context.Context, actor access.Actor, ref Ref, keepFallback bool) error {
	if err := actor.Need(access.Editor); err != nil {
		return err
	}
	find := s.Living
	if !keepFallback {
		find = s.Find // the only way to take a tombstone's fallback away
	}
	l, err := find(ctx, actor, ref)
	if err != nil {
		return err
	}
	tombstone := func(l *Link) error {
		if !l.openTo(actor) { // it has just left the key's campaign
			return ErrNoLink
		}
		if err := etag.Check(ctx, versionTag(l.Version)); err != nil {
			return err
		}
		l.Tombstone(keepFallback)
		return nil
	}
	_, err = s.Apply(ctx, Change{Actor: actor, Action: "link.deleted", Keys: []linkkey.Key{l.Key}, Edit: tombstone})
	return err
}

// Invalidate reads links from the database again, and pushes them to Redis and all edges.
func (s *Service) Invalidate(ctx context.Context, actor access.Actor, refs []Ref) error {
	if err := actor.Need(access.Editor); err != nil {
		return err
	}
	keys := make([]linkkey.Key, len(refs))
	for i, ref := range refs {
		l, err := s.Find(ctx, actor, ref)
		if problem.Is(err, problem.KindNotFound) {
			return problem.NotFound("there is no link %.100q", ref.Code)
		} else if err != nil {
			return err
		}
		keys[i] = l.Key
	}
	_, err := s.Apply(ctx, Change{Actor: actor, Action: "cache.invalidated", Keys: keys, Touch: true})
	return err
}

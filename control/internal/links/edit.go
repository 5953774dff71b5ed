package links

import (
	"cmp"
	"context"
	"slices"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
	"pipit/shared/linkkey"
)

// Editable is what a merge patch works on.
type Editable struct {
	Settings
	Password *string `json:"password,omitempty" writeOnly:"true" maxLength:"200" doc:"null removes it."`
}

// Patch applies a JSON merge patch to a link.
func (s *Service) Patch(ctx context.Context, actor access.Actor, ref Ref, patch []byte) (View, error) {
	// A password that no caller can send shows whether the patch leaves the present one alone.
	const untouched = "\x00untouched"
	probe, err := jsonbody.Patch(Editable{Password: new(untouched)}, patch)
	if err = cmp.Or(actor.Need(access.Editor), err, refuseZeroLimit(patch)); err != nil {
		return View{}, err
	}
	given, hash := *cmp.Or(probe.Password, new("")), ""
	if given != "" && given != untouched {
		if hash, err = password.Hash(ctx, given); err != nil {
			return View{}, err
		}
	}
	return s.edit(ctx, actor, ref, "link.changed", func(l *Link) error {
		patched, err := jsonbody.Patch(Editable{Settings: l.Settings}, patch)
		if l.Settings = patched.Settings; given != untouched {
			l.PasswordHash = hash
		}
		return err
	})
}

// edit runs apply more than once: first to check the new destinations, which can take a
// call to another service, then on the locked row.
func (s *Service) edit(ctx context.Context, actor access.Actor, ref Ref, action string, apply func(*Link) error) (View, error) {
	l, err := s.Living(ctx, actor, ref)
	if err != nil {
		return View{}, err
	}
	var uses []safety.Use
	checked := func(l *Link) (err error) {
		if l.Deleted {
			return problem.NotFound("the link was deleted")
		}
		if err := apply(l); err != nil {
			return err
		}
		uses, err = l.check()
		return err
	}
	had := l.Destinations()
	if err := checked(l); err != nil {
		return View{}, err
	}
	// What the link had stays, so that one which the policy now forbids can still be disabled.
	uses = slices.DeleteFunc(uses, func(use safety.Use) bool { return slices.Contains(had, use) })
	if err := s.Safety.Check(ctx, actor.Workspace, uses...); err != nil {
		return View{}, err
	}
	return s.applyShared(ctx, Change{Actor: actor, Action: action, Keys: []linkkey.Key{l.Key}, Edit: checked})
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
	_, err = s.Apply(ctx, Change{Actor: actor, Action: "link.deleted", Keys: []linkkey.Key{l.Key}, Edit: func(l *Link) error {
		l.Entomb(keepFallback)
		return nil
	}})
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

// Package offboarding removes a workspace or a domain that has been emptied.
package offboarding

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/events/webhooks"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

// Service is safe for concurrent use.
type Service struct {
	Access    *access.Service
	Links     *links.Service
	Search    *search.Service
	Campaigns *campaigns.Service
	Domains   *domains.Registry
	Webhooks  *webhooks.Service
}

// RemoveWorkspace ends a workspace's keys, members and invitations, and frees its name. It destroys no link: a printed
// one cannot be called back, so each must have been deleted on purpose.
func (s *Service) RemoveWorkspace(ctx context.Context, actor access.Actor, id int64) error {
	w, err := s.Access.WorkspaceByID(ctx, actor, id)
	if err := cmp.Or(actor.Need(access.Operator), err); err != nil {
		return err
	}
	if w.ID == access.DefaultWorkspace {
		return problem.Conflict("", "the first workspace cannot be removed, since the admin key acts in it")
	}
	actor.Workspace = w.ID
	if err := s.checkEmpty(ctx, actor); err != nil {
		return err
	}
	return s.Access.RemoveWorkspace(ctx, actor, func(tx pgx.Tx) error { return members.Dismiss(ctx, tx, actor) })
}

func (s *Service) checkEmpty(ctx context.Context, actor access.Actor) error {
	one := page.Request{Limit: 1}
	live, liveErr := s.Search.List(ctx, actor, search.Filter{}, one)
	fallbacks, fallbacksErr := s.Links.FallingBack(ctx, actor, one)
	named, campaignsErr := s.Campaigns.List(ctx, actor, one)
	hooks, hooksErr := s.Webhooks.List(ctx, actor)
	asAdmin := access.Actor{Workspace: actor.Workspace, Role: access.Admin} // who manages only the workspace's own
	hosts, hostsErr := s.Domains.List(ctx, asAdmin)
	var left []string
	for what, found := range map[string]bool{
		"links":                      len(live.Items) > 0 || live.NextCursor != nil,
		"fallbacks of deleted links": len(fallbacks.Items) > 0,
		"campaigns":                  len(named.Items) > 0,
		"webhooks":                   len(hooks) > 0,
		"domains":                    slices.ContainsFunc(hosts, func(d domains.View) bool { return d.Managed }),
	} {
		if found {
			left = append(left, what)
		}
	}
	if err := cmp.Or(liveErr, fallbacksErr, campaignsErr, hooksErr, hostsErr); err != nil || len(left) == 0 {
		return err
	}
	slices.Sort(left)
	return problem.Conflict("", "the workspace still has %s; remove those first", strings.Join(left, ", "))
}

// RemoveDomain also ends the fallbacks of its deleted links, which would else redirect for the name's next owner.
func (s *Service) RemoveDomain(ctx context.Context, actor access.Actor, name string) error {
	end := func(l *links.Link) error {
		l.Tombstone(false)
		return nil
	}
	for {
		err := s.Domains.Delete(ctx, actor, name)
		left, only := errors.AsType[domains.FallbacksError](err)
		if !only {
			return err
		}
		_, err = s.Links.Apply(ctx, links.Change{Actor: actor, Action: "link.deleted", Keys: left, Edit: end})
		if err != nil {
			return err
		}
	}
}

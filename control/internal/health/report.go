package health

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Destination is a page that links lead to.
type Destination struct {
	links.Check
	Links  int64  `json:"links" doc:"How many led to it when its state last changed."`
	Clicks int64  `json:"clicks" doc:"Roughly how many its links had in 7 days."`
	Digest digest `json:"-"`
}

const destinationColumns = `state, url, reason, held, broken_at, checked_at, link_count, clicks, digest`

// Broken lists the workspace's broken destinations, busiest first.
func (s *Service) Broken(ctx context.Context, actor access.Actor, request page.Request) (page.Of[Destination], error) {
	type position struct {
		Clicks int64
		Digest digest
	}
	before, err := page.Decode(request.Cursor, position{Clicks: math.MaxInt64})
	if err != nil {
		return page.Of[Destination]{}, err
	}
	all, err := postgres.Rows[Destination](ctx, s.DB, `SELECT `+destinationColumns+` FROM destinations
		WHERE workspace_id = $1 AND state = 'broken' AND announced AND (clicks, digest) < ($2, $3)
		ORDER BY clicks DESC, digest DESC LIMIT $4`, actor.Workspace, before.Clicks, before.Digest, request.Limit+1)
	return page.Cut(all, request.Limit, func(d Destination) position { return position{d.Clicks, d.Digest} }), err
}

// Describe gives each link's health, or nil where its workspace has no checks or it has ended.
func (s *Service) Describe(ctx context.Context, some []*links.Link) ([]*links.Health, error) {
	all := make([]*links.Health, len(some))
	uses := make([][]use, len(some))
	owned := map[int32][]int{}
	for i, l := range some {
		owned[l.Workspace] = append(owned[l.Workspace], i)
	}
	for workspace, indexes := range owned {
		on, err := s.enabled.Get(ctx, workspace)
		if err != nil {
			return nil, err
		}
		if !on {
			continue
		}
		for _, i := range indexes {
			uses[i] = s.checkedUses(some[i])
		}
		known, err := s.findings(ctx, workspace, uses...)
		if err != nil {
			return nil, err
		}
		for _, i := range indexes {
			all[i] = known.worst(some[i], uses[i])
		}
	}
	return all, nil
}

var worstFirst = []string{links.HealthBroken, links.HealthUnchecked, links.HealthOK, links.HealthSkipped}

func skipped(reason string) *links.Health {
	return &links.Health{Check: links.Check{State: links.HealthSkipped, Reason: reason}}
}

// worst describes a link by the destination that is worst off.
func (known findings) worst(l *links.Link, uses []use) *links.Health {
	if !live(l) {
		return nil
	}
	if guarded(l) {
		return skipped("the link has a password, a click limit or a confirm page")
	}
	var all []*links.Health
	for _, u := range uses {
		switch f := known[u.digest]; {
		case u.fallback:
		case f.Withheld:
			all = append(all, skipped("a link with a password, a click limit or a confirm page leads there too"))
		case f.Personal:
			all = append(all, skipped("only one external ID leads there, so it may be a recipient's own page"))
		default:
			f.State, f.URL = cmp.Or(f.State, links.HealthUnchecked), u.url
			all = append(all, &links.Health{Check: f.Check, Stripped: !u.exact})
		}
	}
	all = append(all, skipped("it leads to no web page that may be fetched"))
	return slices.MinFunc(all, func(a, b *links.Health) int {
		return slices.Index(worstFirst, a.State) - slices.Index(worstFirst, b.State)
	})
}

var endOfList = links.Position{At: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

func (s *Service) brokenBefore(
	ctx context.Context, workspace int32, p links.Position, limit int,
) ([]links.Position, error) {
	return postgres.Rows[links.Position](ctx, s.DB, `
		SELECT created_at, code, domain_id FROM broken_links
		WHERE workspace_id = $1 AND (created_at, code, domain_id) < ($2, $3, $4)
		ORDER BY created_at DESC, code DESC, domain_id DESC LIMIT $5`, workspace, p.At, p.Code, p.Domain, limit)
}

func keysOf(positions []links.Position) []linkkey.Key {
	keys := make([]linkkey.Key, len(positions))
	for i, p := range positions {
		keys[i] = linkkey.Key{Domain: p.Domain, Code: p.Code}
	}
	return keys
}

// maxListSteps bounds the broken links that one request reads through.
const maxListSteps = 20

// List is Search.List, narrowed to the broken links if state says so. Where few of them pass the filter, a page
// can be partial.
func (s *Service) List(
	ctx context.Context, actor access.Actor, f search.Filter, state string, request page.Request,
) (list page.Of[links.View], err error) {
	if state == "" {
		return s.Search.List(ctx, actor, f, request)
	}
	if state != links.HealthBroken {
		return list, problem.Invalid("health", "must be broken")
	}
	before, err := links.DecodePosition(request.Cursor, endOfList)
	if err != nil {
		return list, err
	}
	var found []*links.Link
	next := ""
	for range maxListSteps {
		listed, err := s.brokenBefore(ctx, actor.Workspace, before, stepLinks)
		if err != nil {
			return list, err
		}
		passing, err := s.Search.Among(ctx, actor, f, keysOf(listed))
		if err != nil {
			return list, err
		}
		found, next = append(found, passing...), ""
		if len(listed) < stepLinks || len(found) > request.Limit {
			break
		}
		before = listed[len(listed)-1]
		next = page.Encode(before)
	}
	slices.SortFunc(found, func(a, b *links.Link) int { return b.Position().Compare(a.Position()) })
	cut := page.Cut(found, request.Limit, (*links.Link).Position)
	views, err := s.Links.Views(ctx, cut.Items)
	// The list of broken links is a moment behind edits, and a day behind expiries.
	views = slices.DeleteFunc(views, func(v links.View) bool { return v.Health == nil || v.Health.State != state })
	list = page.With(views, next)
	list.NextCursor, list.Partial = cmp.Or(cut.NextCursor, list.NextCursor), next != ""
	return list, err
}

package search

import (
	"context"
	"strconv"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/wordindex"
	"pipit/control/internal/plumbing/problem"
)

// Filter picks some of a workspace's links.
type Filter struct {
	Q          string `query:"q" maxLength:"500" doc:"Words that must all be in the code, title, tags or destination; or a short URL or an external ID."`
	Tag        string `query:"tag" doc:"In any case."`
	Campaign   string `query:"campaign"`
	Domain     string `query:"domain"`
	Status     string `query:"status" enum:"active,scheduled,expired,used_up,disabled,blocked,archived"`
	CreatedBy  string `query:"created_by"`
	ExternalID string `query:"external_id"`
}

// statuses follows the order of Link.Status, in terms that the partial indexes have.
var statuses = func() map[string]string {
	const (
		enabled  = `l.blocked IS NULL AND NOT l.disabled`
		unspent  = enabled + ` AND (l.spent >= l.max_clicks) IS NOT TRUE`
		inDate   = unspent + ` AND (l.expires_at <= now()) IS NOT TRUE`
		archived = "archived"
	)
	return map[string]string{
		links.StatusBlocked:   `l.blocked IS NOT NULL`,
		links.StatusDisabled:  `l.disabled AND l.blocked IS NULL`,
		links.StatusUsedUp:    enabled + ` AND l.spent >= l.max_clicks`,
		links.StatusExpired:   unspent + ` AND l.expires_at <= now()`,
		links.StatusScheduled: inDate + ` AND l.starts_at > now()`,
		links.StatusActive:    inDate + ` AND (l.starts_at > now()) IS NOT TRUE`,
		archived:              `l.archive_id IS NOT NULL`,
	}
}()

// plan is a filter in the terms of the database.
type plan struct {
	workspace int32
	indexed   links.Selection // what an index on links can find
	all       links.Selection
	facets    []string // what the word index must find
	tag       string
}

func (s *Service) plan(ctx context.Context, actor access.Actor, f Filter) (p plan, err error) {
	for _, given := range [...][2]string{
		{"q", f.Q}, {"tag", f.Tag}, {"campaign", f.Campaign}, {"created_by", f.CreatedBy}, {"external_id", f.ExternalID},
	} {
		if err := problem.CheckText(given[0], given[1], 500); err != nil {
			return p, err
		}
	}
	f.Domain, f.CreatedBy = strings.TrimSpace(f.Domain), strings.TrimSpace(f.CreatedBy)
	p.workspace, p.tag = actor.Workspace, strings.TrimSpace(f.Tag)
	p.indexed = links.Selection{}.And(`l.workspace_id = ?`, actor.Workspace).
		AndIfSet(`l.campaign = ?`, f.Campaign).AndIfSet(`l.external_id = ?`, f.ExternalID)
	if f.Status != "" {
		if statuses[f.Status] == "" {
			return p, problem.Invalid("status", "must be active, scheduled, expired, used_up, disabled, blocked or archived")
		}
		p.indexed = p.indexed.And(statuses[f.Status])
	}
	p.all = p.indexed.AndTagged(p.tag).AndIfSet(`l.created_by = ?`, f.CreatedBy)
	if f.Domain != "" {
		d, err := s.domains.Find(ctx, actor, f.Domain)
		if err != nil {
			return p, err
		}
		p.all, p.facets = p.all.And(`l.domain_id = ?`, d.ID), []string{wordindex.Facet("domain", strconv.Itoa(int(d.ID)))}
	}
	if f.CreatedBy != "" {
		p.facets = append(p.facets, wordindex.Facet("created_by", f.CreatedBy))
	}
	return p, nil
}

// Walk returns the workspace's next links after a position, oldest first, with
// the deleted ones. It takes no search words.
func (s *Service) Walk(
	ctx context.Context, actor access.Actor, f Filter, after links.Position, limit int,
) ([]*links.Link, error) {
	p, err := s.plan(ctx, actor, f)
	if err != nil {
		return nil, err
	}
	return p.all.Beyond(">", after).Links(ctx, s.db, links.OldestFirst, limit)
}

// WalkKeys is Walk for a caller that needs no more than where the links are.
func (s *Service) WalkKeys(
	ctx context.Context, actor access.Actor, f Filter, after links.Position, limit int,
) ([]links.Position, error) {
	p, err := s.plan(ctx, actor, f)
	if err != nil {
		return nil, err
	}
	return p.all.Beyond(">", after).Positions(ctx, s.db, links.OldestFirst+` LIMIT `+strconv.Itoa(limit))
}

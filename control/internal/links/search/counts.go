package search

import (
	"cmp"
	"context"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// Until the links of an earlier version are tallied, each count reads the links themselves.

// Count returns how many links the workspace has, without the deleted ones.
func (s *Service) Count(ctx context.Context, actor access.Actor) (int, error) {
	n, err := s.Total(ctx, actor, Filter{})
	return int(n), err
}

// Total is Count for the filter's campaign, or else for its tag. It takes no other part of the filter.
func (s *Service) Total(ctx context.Context, actor access.Actor, f Filter) (n int64, err error) {
	kind, labels, selected := links.TallyAll, []string{""}, links.ByAge(actor.Workspace, f.Campaign)
	switch {
	case f.Campaign != "":
		kind, labels = links.TallyCampaign, []string{f.Campaign}
	case f.Tag != "":
		kind, selected = links.TallyTag, selected.AndTagged(f.Tag)
		labels, err = s.links.TagSpellings(ctx, actor, f.Tag)
		if err != nil {
			return 0, err
		}
	}
	tallied, err := s.db.Migrated(ctx, links.TallyMigration)
	if err != nil {
		return 0, err
	}
	if !tallied {
		return selected.Count(ctx, s.db)
	}
	return postgres.Value[int64](ctx, s.db, `SELECT coalesce(sum(links), 0)::bigint FROM link_tallies
		WHERE workspace_id = $1 AND kind = $2 AND label = ANY($3)`, actor.Workspace, kind, labels)
}

// TagCount is a tag, and how many links have it.
type TagCount struct {
	Tag   string `json:"name"`
	Links int64  `json:"links"`
}

// Tags returns the workspace's first tags by name, of those that contain part in any case.
func (s *Service) Tags(ctx context.Context, actor access.Actor, part string, limit int) ([]TagCount, error) {
	return s.tagsAfter(ctx, actor, part, "", limit)
}

// TagPage is Tags for a list of any length.
func (s *Service) TagPage(
	ctx context.Context, actor access.Actor, part string, request page.Request,
) (page.Of[TagCount], error) {
	after, err := page.Decode(request.Cursor, "")
	if err != nil {
		return page.Of[TagCount]{}, err
	}
	tags, err := s.tagsAfter(ctx, actor, part, after, request.Limit+1)
	return page.Cut(tags, request.Limit, func(t TagCount) string { return t.Tag }), err
}

func (s *Service) tagsAfter(
	ctx context.Context, actor access.Actor, part, after string, limit int,
) ([]TagCount, error) {
	if err := cmp.Or(problem.CheckText("q", part, 500), problem.CheckText("cursor", after, 500)); err != nil {
		return nil, err
	}
	tallied, err := s.db.Migrated(ctx, links.TallyMigration)
	if err != nil {
		return nil, err
	}
	counts := `SELECT label, links FROM link_tallies WHERE workspace_id = $1 AND kind = 'tag'`
	if !tallied {
		counts = `SELECT label, count(*) AS links FROM (
			SELECT unnest(tags) COLLATE "C" AS label FROM links WHERE workspace_id = $1 AND NOT deleted) l
			GROUP BY label`
	}
	return postgres.Rows[TagCount](ctx, s.db, `SELECT label, links FROM (`+counts+`) t
		WHERE strpos(lower(label COLLATE "default"), lower($2)) > 0 AND label > $4 ORDER BY label LIMIT $3`,
		actor.Workspace, part, limit, after)
}

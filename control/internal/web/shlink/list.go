package shlink

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

type linkList struct {
	ShortURLs list[shortURL] `json:"shortUrls"`
}

var linkOrders = map[string]func(a, b shortURL) int{
	"dateCreated":  func(a, b shortURL) int { return strings.Compare(a.DateCreated, b.DateCreated) },
	"shortCode":    func(a, b shortURL) int { return strings.Compare(a.ShortCode, b.ShortCode) },
	"longUrl":      func(a, b shortURL) int { return strings.Compare(a.LongURL, b.LongURL) },
	"title":        func(a, b shortURL) int { return strings.Compare(orEmpty(a.Title), orEmpty(b.Title)) },
	"visits":       func(a, b shortURL) int { return cmp.Compare(a.visits().Total, b.visits().Total) },
	"nonBotVisits": func(a, b shortURL) int { return cmp.Compare(a.visits().NonBots, b.visits().NonBots) },
}

// visits takes counts that are unknown for zero, so that a list can be ordered while ClickHouse is down.
func (s shortURL) visits() summary { return *cmp.Or(s.VisitsSummary, &summary{}) }

// listQuery is a list's parameters. Pipit's indexes answer the filter and until; the rest is applied to what they find.
type listQuery struct {
	filter                                    search.Filter
	from, until                               time.Time
	tags, excluded                            []string
	allTags, allExcluded, noUsedUp, noExpired bool
}

func (c *call) listQuery(ctx context.Context) (s listQuery, err error) {
	if c.query.Get("apiKeyName") != "" {
		return s, problem.Invalid("apiKeyName", "is not supported; /v1/links filters by created_by")
	}
	s.filter.Q, s.tags, s.excluded = c.query.Get("searchTerm"), c.query["tags[]"], c.query["excludeTags[]"]
	var errs [6]error
	s.from, s.until, errs[0] = c.period()
	s.allTags, errs[1] = c.either("tagsMode", "any", "all")
	s.allExcluded, errs[2] = c.either("excludeTagsMode", "any", "all")
	s.noUsedUp, errs[3] = c.on("excludeMaxVisitsReached")
	s.noExpired, errs[4] = c.on("excludePastValidUntil")
	if domain := c.query.Get("domain"); domain != "" {
		s.filter.Domain, errs[5] = c.domainName(ctx, domain)
	}
	if len(s.tags) == 1 || len(s.tags) > 1 && s.allTags {
		s.filter.Tag = s.tags[0]
	}
	return s, cmp.Or(errs[:]...)
}

func (s *listQuery) passesAll() bool {
	return s.filter == search.Filter{} && s.from.IsZero() && s.until.IsZero() &&
		len(s.tags)+len(s.excluded) == 0 && !s.noUsedUp && !s.noExpired
}

func (s *listQuery) passes(v links.View) bool {
	return (len(s.tags) == 0 || hasTags(v, s.tags, s.allTags)) &&
		(len(s.excluded) == 0 || !hasTags(v, s.excluded, s.allExcluded)) &&
		(!s.noUsedUp || v.MaxClicks == nil || v.Spent < *v.MaxClicks) &&
		(!s.noExpired || v.ExpiresAt == nil || v.ExpiresAt.After(time.Now()))
}

// hasTags reports whether a link has all of the tags, or else any. It reads them as /v1 does, in any case.
func hasTags(v links.View, tags []string, all bool) bool {
	has := func(tag string) bool {
		tag = strings.TrimSpace(tag)
		return slices.ContainsFunc(v.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
	}
	if all {
		return !slices.ContainsFunc(tags, func(tag string) bool { return !has(tag) })
	}
	return slices.ContainsFunc(tags, has)
}

func (c *call) listLinks(ctx context.Context) (answer linkList, err error) {
	p, pagingErr := c.paging(10)
	order, orderErr := ordering(c, "dateCreated-DESC", linkOrders)
	s, err := c.listQuery(ctx)
	if err := cmp.Or(pagingErr, orderErr, err); err != nil {
		return answer, err
	}
	// The plain list has a count of its own, so it is read only as far as the page.
	depth, plain := maxDepth, s.passesAll() && order == nil
	if plain {
		depth = min(p.end(), maxDepth)
	}
	found, more, err := c.newest(ctx, &s, depth)
	total := len(found)
	switch {
	case err != nil:
	case more && order != nil:
		err = tooDeep("orderBy")
	case more && plain:
		total, err = c.Search.Count(ctx, c.actor)
	case more:
		total++ // so that a client that reads every page meets the limit, and not a false end
	case order != nil:
		slices.Reverse(found) // links of one second then stand by age
		slices.SortStableFunc(found, order)
	}
	if err == nil {
		answer.ShortURLs, err = cut(p, found, total, func(link shortURL) shortURL { return link })
	}
	return answer, err
}

// newest filters up to depth links, and reports whether there are older ones.
func (c *call) newest(ctx context.Context, s *listQuery, depth int) (found []shortURL, more bool, err error) {
	defaultDomain, err := c.domainName(ctx, defaultKeyword)
	if err != nil {
		return nil, false, err
	}
	var request page.Request
	if !s.until.IsZero() {
		request.Cursor = page.Encode(links.Position{At: s.until})
	}
	for depth > 0 {
		request.Limit = min(depth, 1000)
		some, err := c.Search.List(ctx, c.actor, s.filter, request)
		if err != nil {
			return nil, false, err
		}
		for _, v := range some.Items {
			if v.CreatedAt.Before(s.from) {
				return found, false, nil
			}
			if s.passes(v) {
				found = append(found, showLink(v, defaultDomain))
			}
		}
		if some.NextCursor == nil {
			return found, false, nil
		}
		request.Cursor, depth = *some.NextCursor, depth-len(some.Items)
	}
	return found, true, nil
}

package shlink

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/reports"
)

// maxTagStats bounds a page of tags with their visits, each of which takes a query.
const maxTagStats = 1000

type tagList[Item any] struct {
	Tags list[Item] `json:"tags"`
}

type tagInfo struct {
	Tag            string  `json:"tag"`
	ShortURLsCount int64   `json:"shortUrlsCount"`
	VisitsSummary  summary `json:"visitsSummary"`
}

var tagOrders = map[string]func(a, b search.TagCount) int{
	"tag":            func(a, b search.TagCount) int { return strings.Compare(a.Tag, b.Tag) },
	"shortUrlsCount": func(a, b search.TagCount) int { return cmp.Compare(a.Links, b.Links) },
}

func tagPage[Item any](ctx context.Context, c *call, show func(search.TagCount) Item) (tagList[Item], error) {
	var answer tagList[Item]
	p, pagingErr := c.paging(everything)
	order, err := ordering(c, "tag-ASC", tagOrders)
	if err := cmp.Or(pagingErr, err); err != nil {
		return answer, err
	}
	tags, err := c.Search.Tags(ctx, c.actor, c.query.Get("searchTerm"), maxDepth+1)
	if err != nil {
		return answer, err
	}
	if order != nil {
		if len(tags) > maxDepth {
			return answer, tooDeep("orderBy")
		}
		slices.SortStableFunc(tags, order)
	}
	answer.Tags, err = cut(p, tags, len(tags), show)
	return answer, err
}

func (c *call) listTags(ctx context.Context) (tagList[string], error) {
	return tagPage(ctx, c, func(t search.TagCount) string { return t.Tag })
}

func (c *call) tagStats(ctx context.Context) (tagList[tagInfo], error) {
	answer, err := tagPage(ctx, c, func(t search.TagCount) tagInfo { return tagInfo{Tag: t.Tag, ShortURLsCount: t.Links} })
	if len(answer.Tags.Data) > maxTagStats {
		return answer, problem.Invalid("itemsPerPage", "must be from 1 to %d, since there are more tags than that", maxTagStats)
	}
	for i, info := range answer.Tags.Data {
		stats, err := c.Reports.Stats(ctx, c.actor, reports.Question{Scope: reports.Scope{Tag: info.Tag}}, "")
		if err != nil {
			return answer, err
		}
		answer.Tags.Data[i].VisitsSummary = summarise(stats.Clicks, stats.Bots)
	}
	return answer, err
}

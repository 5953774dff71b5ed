package shlink

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"pipit/control/internal/campaigns"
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
	answer, err := tagPage(ctx, c, func(t search.TagCount) tagInfo {
		return tagInfo{Tag: t.Tag, ShortURLsCount: t.Links}
	})
	if len(answer.Tags.Data) > maxTagStats {
		return answer, problem.Invalid("itemsPerPage",
			"must be from 1 to %d, since there are more tags than that", maxTagStats)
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

func (c *call) renameTag(ctx context.Context) (reply, error) {
	wanted, err := decode[struct {
		OldName string `json:"oldName"`
		NewName string `json:"newName"`
	}](c)
	err = cmp.Or(err, problem.CheckName("oldName", wanted.OldName), problem.CheckName("newName", wanted.NewName))
	if err != nil {
		return reply{}, err
	}
	inUse, err := c.Links.TagSpellings(ctx, c.actor, wanted.NewName)
	if err != nil {
		return reply{}, err
	}
	if wanted.NewName != wanted.OldName && slices.Contains(inUse, strings.TrimSpace(wanted.NewName)) {
		f := newFailure(http.StatusConflict, "a tag of the new name exists already").of("tag-conflict", "Tag conflict")
		f.OldName, f.NewName = wanted.OldName, wanted.NewName
		return reply{}, f
	}
	err = ended(c.Campaigns.RenameTag(ctx, c.actor, wanted.OldName, wanted.NewName))
	if problem.Is(err, problem.KindNotFound) {
		f := newFailure(http.StatusNotFound, err.Error()).of("tag-not-found", "Tag not found")
		f.Tag = wanted.OldName
		return reply{}, f
	}
	return reply{status: http.StatusNoContent}, err
}

// deleteTags passes over a tag that no link has, as Shlink does.
func (c *call) deleteTags(ctx context.Context) (reply, error) {
	for _, tag := range c.query["tags[]"] {
		err := ended(c.Campaigns.DeleteTag(ctx, c.actor, tag))
		if err != nil && !problem.Is(err, problem.KindNotFound) {
			return reply{}, err
		}
	}
	return reply{status: http.StatusNoContent}, nil
}

// ended turns a job that is not done into an error, since Shlink's answer means that it is.
func ended(job campaigns.Job, err error) error {
	switch {
	case err != nil || job.State == "done":
		return err
	case job.State == "running":
		return problem.Unavailable(nil, "the tag has many links, and the change goes on in the background")
	}
	return problem.Conflict("", "the change has stopped: %s", job.Error)
}

package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/reports"
)

// Interval is the length of a series' buckets.
type Interval struct {
	Interval string `query:"interval" enum:"hour,day,week,month" doc:"Chosen by the range unless set."`
}

func (a *API) statsRoutes() {
	handle(a, viewer("GET /v1/links/{code}/stats", "getLinkStats", "Count a link's clicks"),
		func(ctx context.Context, actor access.Actor, in *struct {
			LinkPath
			reports.Range
			Interval
		}) (reports.Report, error) {
			question := reports.Question{Scope: reports.Scope{Code: in.Code, Domain: in.Domain}, Range: in.Range}
			return a.Reports.Stats(ctx, actor, question, in.Interval.Interval)
		})
	handle(a, viewer("GET /v1/stats", "getStats", "Count the clicks of a workspace, tag, campaign or domain"),
		func(ctx context.Context, actor access.Actor, in *struct {
			reports.Question
			Interval
		}) (reports.Report, error) {
			return a.Reports.Stats(ctx, actor, in.Question, in.Interval.Interval)
		})
	handle(a, viewer("GET /v1/stats/top", "listTopLinks",
		"List the links with the most clicks, conversions or revenue"),
		func(ctx context.Context, actor access.Actor, in *struct {
			reports.Question
			reports.Ranking
			Limit int `query:"limit" minimum:"1" maximum:"1000" default:"10"`
		}) (page.Of[reports.Ranked], error) {
			top, err := a.Reports.TopBy(ctx, actor, in.Question, in.Ranking, in.Limit)
			return page.Whole(top), err
		})
	listing[reports.LinkClick](a, viewer("GET /v1/clicks", "listClicks", "List single clicks, or download them all"),
		a.listClicks)
}

func (a *API) listClicks(ctx context.Context, actor access.Actor, in *struct {
	reports.Question
	page.Request
	ExternalID string `query:"external_id" maxLength:"255" doc:"Only the clicks that were counted under this ID."`
	Listing
}) (*huma.StreamResponse, error) {
	in.Question.ExternalID = in.ExternalID
	if media := in.download(); media != "" {
		write, err := a.Reports.Download(ctx, actor, in.Question, media != ndjson)
		return stream(media, write), err
	}
	list, err := a.Reports.SingleClicks(ctx, actor, in.Question, in.Request)
	return onePage(list), err
}

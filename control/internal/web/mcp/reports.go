package mcp

import (
	"context"
	"maps"
	"slices"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/recipients"
	"pipit/control/internal/reports"
	"pipit/control/internal/web/gate"
)

func (s *Server) addReportTools() {
	add(s, "get_stats", gate.Counting, "Count the clicks, visitors, conversions and revenue of a link, "+
		"a campaign, a tag, a domain or the whole workspace: in all, over time, and by country, "+
		"device, referrer and more. Amounts are in minor units, such as cents.", s.stats)
	add(s, "top_links", gate.Counting, "List the links with the most clicks, conversions or revenue.", s.top)
	add(s, "get_funnel", gate.Counting,
		"Count how many of a campaign's recipients clicked and converted, and how soon.",
		func(ctx context.Context, actor access.Actor, in struct {
			Campaign string `json:"campaign" jsonschema:"Its name, as list_campaigns gives it."`
		}) (*recipients.Funnel, error) {
			return s.Recipients.Funnel(ctx, actor, in.Campaign, false)
		})
	add(s, "list_campaigns", gate.Reading, "List the campaigns by name, with their end and cost.",
		paged(s.Campaigns.List))
	add(s, "list_broken_destinations", gate.ReadingAll, "List the pages that links lead "+
		"to and that no longer answer, busiest first. It is empty unless the workspace has health checks turned on.",
		paged(s.Health.Broken))
}

func paged[Item any](
	list func(context.Context, access.Actor, page.Request) (page.Of[Item], error),
) func(context.Context, access.Actor, paging) (page.Of[Item], error) {
	return func(ctx context.Context, actor access.Actor, in paging) (page.Of[Item], error) {
		request, err := in.request()
		if err != nil {
			return page.Of[Item]{}, err
		}
		return list(ctx, actor, request)
	}
}

type question struct {
	Campaign string `json:"campaign,omitempty"`
	Tag      string `json:"tag,omitempty"`
	Domain   string `json:"domain,omitempty"`
	From     string `json:"from,omitempty" jsonschema:"The first day, such as 2030-01-31. With neither from nor to: all time."`
	To       string `json:"to,omitempty" jsonschema:"The last day."`
	TZ       string `json:"tz,omitempty" jsonschema:"The zone of the days, such as Europe/Berlin. UTC unless set."`
	Country  string `json:"country,omitempty" jsonschema:"Only the clicks from this country, such as DE."`
}

func (q question) about(code string) reports.Question {
	return reports.Question{
		Scope: reports.Scope{Code: code, Domain: q.Domain, Campaign: q.Campaign, Tag: q.Tag},
		Range: reports.Range{From: q.From, To: q.To, TZ: q.TZ, Country: q.Country},
	}
}

// listedValues keeps a result short enough for an assistant to read.
const listedValues = 10

func (s *Server) stats(ctx context.Context, actor access.Actor, in struct {
	Code     string `json:"code,omitempty" jsonschema:"For one link. domain is then that link's."`
	Interval string `json:"interval,omitempty" jsonschema:"hour, day, week or month. Chosen by the range unless set."`
	question
}) (reports.Report, error) {
	report, err := s.Reports.Stats(ctx, actor, in.about(in.Code), in.Interval)
	for _, dimension := range slices.Sorted(maps.Keys(report.Breakdowns)) {
		if shares := report.Breakdowns[dimension]; len(shares) > listedValues {
			report.Breakdowns[dimension] = shares[:listedValues]
			report.Notes = append(report.Notes, "Only the ten largest values of "+dimension+" are listed.")
		}
	}
	return report, err
}

func (s *Server) top(ctx context.Context, actor access.Actor, in struct {
	By       string `json:"by,omitempty" jsonschema:"clicks, conversions or revenue. clicks unless set."`
	Currency string `json:"currency,omitempty" jsonschema:"For revenue, unless all of it is in one currency."`
	Limit    int    `json:"limit,omitempty" jsonschema:"From 1 to 100. 20 unless set."`
	question
}) (page.Of[reports.Ranked], error) {
	request, err := paging{Limit: in.Limit}.request()
	if !slices.Contains([]string{"", "clicks", "conversions", "revenue"}, in.By) {
		err = problem.Invalid("by", "must be clicks, conversions or revenue")
	}
	if err != nil {
		return page.Of[reports.Ranked]{}, err
	}
	ranking := reports.Ranking{By: in.By, Currency: in.Currency}
	top, err := s.Reports.TopBy(ctx, actor, in.about(""), ranking, request.Limit)
	return page.Whole(top), err
}

package shlink

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/reports"
	"pipit/shared/agent"
)

type summary struct {
	Total   int64 `json:"total"`
	NonBots int64 `json:"nonBots"`
	Bots    int64 `json:"bots"`
}

func summarise(people, bots int64) summary { return summary{people + bots, people, bots} }

type overview struct {
	Visits struct {
		NonOrphan summary `json:"nonOrphanVisits"`
		Orphan    summary `json:"orphanVisits"`
	} `json:"visits"`
}

func (c *call) overview(ctx context.Context) (answer overview, err error) {
	stats, err := c.Reports.Stats(ctx, c.actor, reports.Question{}, "")
	answer.Visits.NonOrphan, answer.Visits.Orphan = summarise(stats.Clicks, stats.Bots), summarise(stats.Misses, 0)
	return answer, err
}

type visitList struct {
	Visits list[visit] `json:"visits"`
}

// visit has every member that Shlink promises. Those that Pipit does not store stay empty.
type visit struct {
	Date         string    `json:"date"`
	Referer      string    `json:"referer"`
	PotentialBot bool      `json:"potentialBot"`
	Location     *location `json:"visitLocation"`
	UserAgent    string    `json:"userAgent"`
	VisitedURL   *string   `json:"visitedUrl"`
}

type location struct {
	CountryCode string `json:"countryCode"`
	CountryName string `json:"countryName"`
	RegionName  string `json:"regionName"`
	CityName    string `json:"cityName"`
}

func showVisit(click reports.LinkClick) visit {
	known := func(value string) string {
		if value == agent.Unknown || value == "direct" {
			return ""
		}
		return value
	}
	shown := visit{Date: click.Time.Format(atom), Referer: known(click.Referrer), PotentialBot: click.Bot}
	if country, err := language.ParseRegion(click.Country); err == nil {
		name := display.English.Regions().Name(country)
		shown.Location = &location{click.Country, name, known(click.Region), known(click.City)}
	}
	return shown
}

func (c *call) allVisits(ctx context.Context) (visitList, error) {
	return c.visitsOnDomain(ctx, reports.Scope{})
}

func (c *call) linkVisits(ctx context.Context) (visitList, error) {
	ref := c.link()
	if _, err := c.Links.Living(ctx, c.actor, ref); err != nil {
		return visitList{}, err
	}
	return c.visits(ctx, reports.Scope{Code: ref.Code, Domain: ref.Domain})
}

func (c *call) domainVisits(ctx context.Context) (visitList, error) {
	name, err := c.domainName(ctx, c.name)
	if err != nil {
		return visitList{}, err
	}
	return c.visits(ctx, reports.Scope{Domain: name})
}

func (c *call) tagVisits(ctx context.Context) (visitList, error) {
	tagged, err := c.Search.Total(ctx, c.actor, search.Filter{Tag: c.name})
	if err != nil {
		return visitList{}, err
	}
	if tagged == 0 {
		f := newFailure(http.StatusNotFound, fmt.Sprintf("no link has the tag %q", c.name))
		f.Tag = c.name
		return visitList{}, f.of("tag-not-found", "Tag not found")
	}
	return c.visitsOnDomain(ctx, reports.Scope{Tag: c.name})
}

// visitsOnDomain narrows the scope to the query's domain, if it has one.
func (c *call) visitsOnDomain(ctx context.Context, scope reports.Scope) (answer visitList, err error) {
	if domain := c.query.Get("domain"); domain != "" {
		scope.Domain, err = c.domainName(ctx, domain)
		if err != nil {
			return answer, err
		}
	}
	return c.visits(ctx, scope)
}

// visits lists clicks from new to old. Pipit reads them from old to new, so it needs all of the period's.
func (c *call) visits(ctx context.Context, scope reports.Scope) (answer visitList, err error) {
	p, pagingErr := c.paging(everything)
	noBots, botsErr := c.on("excludeBots")
	from, until, err := c.period()
	if err := cmp.Or(pagingErr, botsErr, err); err != nil {
		return answer, err
	}
	end := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Format(time.RFC3339Nano)
	}
	question := reports.Question{Scope: scope, Range: reports.Range{From: end(from), To: end(until)}}
	clicks, err := c.Reports.SingleClicks(ctx, c.actor, question, page.Request{Limit: maxDepth})
	if err != nil {
		return answer, err
	}
	if clicks.NextCursor != nil {
		return answer, problem.Invalid("startDate",
			"the period has more than %d visits; shorten it with startDate and endDate, or use /v1/clicks", maxDepth)
	}
	found := slices.DeleteFunc(clicks.Items, func(click reports.LinkClick) bool { return noBots && click.Bot })
	slices.Reverse(found)
	answer.Visits, err = cut(p, found, len(found), showVisit)
	return answer, err
}

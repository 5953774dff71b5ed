package reports

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/conversions"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/zone"
)

// Service is safe for concurrent use.
type Service struct {
	Links       *links.Service
	Domains     *domains.Registry
	Clicks      *analytics.Service
	Conversions *conversions.Service
}

// Range says which clicks of a scope count.
type Range struct {
	From      string `query:"from" doc:"A time in RFC 3339, or a date in tz. With neither from nor to: all time."`
	To        string `query:"to" doc:"The first moment after the range, or a date, which is then the last day within it."`
	TZ        string `query:"tz" doc:"An IANA zone. UTC unless set."`
	Country   string `query:"country"`
	Region    string `query:"region"`
	City      string `query:"city"`
	Device    string `query:"device"`
	OS        string `query:"os"`
	Browser   string `query:"browser"`
	Language  string `query:"language"`
	Referrer  string `query:"referrer"`
	Channel   string `query:"channel"`
	Rule      string `query:"rule"`
	Suspected string `query:"suspected" doc:"true, false, or one reason: headers, hosting or burst."`
}

// Scope says which of the workspace's links count. With a code, domain is that link's.
type Scope struct {
	Code     string `query:"code"`
	Domain   string `query:"domain"`
	Campaign string `query:"campaign"`
	Tag      string `query:"tag"`
}

// Question is a scope and a range.
type Question struct {
	Scope
	Range
	// ExternalID is for single clicks only.
	ExternalID string
}

func (s *Service) query(ctx context.Context, actor access.Actor, asked Question) (analytics.Query, *links.Link, error) {
	asked, _, err := s.asStored(ctx, actor, asked)
	if err != nil {
		return analytics.Query{}, nil, err
	}
	return s.exactQuery(ctx, actor, asked)
}

func (s *Service) exactQuery(
	ctx context.Context, actor access.Actor, asked Question,
) (q analytics.Query, l *links.Link, err error) {
	r := asked.Range
	q.Scope = analytics.Scope{Workspace: actor.Workspace, Campaign: asked.Campaign, Tag: asked.Tag}
	q.TZ = r.TZ
	q.Filters = map[string]string{
		"country": r.Country, "region": r.Region, "city": r.City, "device": r.Device, "os": r.OS, "browser": r.Browser,
		"language": r.Language, "referrer": r.Referrer, "channel": r.Channel, "rule": r.Rule, "suspected": r.Suspected,
	}
	location, err := zone.Load(asked.TZ)
	if err != nil {
		return q, nil, problem.Invalid("tz", "%v", err)
	}
	q.From, err = parseTime("from", asked.From, location, 0)
	if err != nil {
		return q, nil, err
	}
	q.To, err = parseTime("to", asked.To, location, 1)
	if err != nil {
		return q, nil, err
	}
	if err := cmp.Or(problem.CheckText("campaign", asked.Campaign, 100),
		problem.CheckText("tag", asked.Tag, 100)); err != nil {
		return q, nil, err
	}
	q.Campaign, err = s.Clicks.CampaignLabel(ctx, actor.Workspace, q.Campaign)
	if err != nil {
		return q, nil, err
	}
	switch {
	case asked.Code != "":
		l, err = s.Links.Find(ctx, actor, links.Ref{Domain: asked.Domain, Code: asked.Code})
		if err == nil {
			q.Link = &l.Key
			q.Filters["rule"] = ruleLabelsOf(l).id(r.Rule)
		}
	case asked.Domain != "":
		d, err := s.Domains.Find(ctx, actor, asked.Domain)
		if err != nil {
			return q, nil, err
		}
		q.Domain = d.ID
	}
	return q, l, err
}

func parseTime(field, text string, location *time.Location, daysOn int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return calendar.FirstMoment(day.AddDate(0, 0, daysOn), location), nil
	}
	// An offset's plus sign arrives as a space if it was not escaped.
	t, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1))
	if err != nil {
		return t, problem.Invalid(field, "must be a date such as 2030-01-31, or a time in RFC 3339 with an offset")
	}
	return t, nil
}

// Report is the stats of a scope.
type Report struct {
	analytics.Stats
	Outcome
	// These two stand in for those of Stats.
	Series     []Point            `json:"series" nullable:"false" doc:"Every bucket of the range, oldest first. They add up to the totals."`
	Breakdowns map[string][]Share `json:"breakdowns" doc:"People's clicks by country, region, city, device, os, browser, language, referrer, channel, rule and suspected, largest first. Each list adds up to clicks; 'other' holds the values that it has no room for."`

	Imported     int64 `json:"imported" doc:"In all-time stats: the part of clicks that came with imports. It is in no series or breakdown."`
	ImportedBots int64 `json:"imported_bots" doc:"The same for bots."`
}

// Stats returns totals, a series and breakdowns.
func (s *Service) Stats(ctx context.Context, actor access.Actor, asked Question, interval string) (Report, error) {
	asked, notes, err := s.asStored(ctx, actor, asked)
	if err != nil {
		return Report{}, err
	}
	q, l, err := s.exactQuery(ctx, actor, asked)
	if err != nil {
		return Report{}, err
	}
	q.Interval = interval
	report, err := s.countedStats(ctx, q, ruleLabelsOf(l))
	if err != nil {
		return Report{}, err
	}
	report.Notes = append(report.Notes, notes...)
	switch {
	case !q.AllTime():
	case l != nil:
		report.add(l.Imported)
	default:
		var imported analytics.Imported
		imported, err = s.Clicks.Imported(ctx, q.Scope)
		report.add(imported)
	}
	return report, err
}

func (r *Report) add(imported analytics.Imported) {
	r.Imported, r.ImportedBots = imported.Clicks, imported.Bots
	r.Clicks += imported.Clicks
	r.Bots += imported.Bots
	r.Gone += imported.Gone
	note := func(count int64, what string) {
		const form = "%d of the %s came with an import, and have no time, visitors or dimensions."
		if count > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf(form, count, what))
		}
	}
	note(imported.Clicks, "clicks")
	note(imported.Bots, "requests by bots")
	note(imported.Gone, "410s")
}

// LinkClick is a single click with its link's name.
type LinkClick struct {
	Domain string `json:"domain"`
	Code   string `json:"code"`
	analytics.Click
}

// SingleClicks returns a page of the single clicks that are still kept, oldest first.
func (s *Service) SingleClicks(
	ctx context.Context, actor access.Actor, asked Question, request page.Request,
) (list page.Of[LinkClick], err error) {
	q, l, err := s.query(ctx, actor, asked)
	if err != nil {
		return list, err
	}
	q.ExternalID = asked.ExternalID
	clicks, next, err := s.Clicks.Clicks(ctx, q, request.Cursor, request.Limit)
	if err != nil {
		return list, err
	}
	named, labels := make([]LinkClick, len(clicks)), ruleLabelsOf(l)
	for i, c := range clicks {
		d, err := s.Domains.ByID(ctx, c.Key.Domain)
		if err != nil {
			return list, err
		}
		c.Rule = labels.name(c.Rule)
		named[i] = LinkClick{d.Name, c.Key.Code, c}
	}
	return page.With(named, next), nil
}

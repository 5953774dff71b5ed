package shares

import (
	"context"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/conversions"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/reports"
	"pipit/control/internal/results"
	"pipit/shared/ratelimit"
)

var (
	// errNoReport is the one answer to a token that is unknown, revoked or expired, or whose subject is gone.
	errNoReport = problem.NotFound("this report is no longer shared, or its address is incomplete")
	openRate    = ratelimit.Rate{Limit: 60, Window: time.Minute}
)

// Report is all that a share's reader learns. It is filled field by field, so that nothing which stats gain later
// reaches a reader unseen. It has no link, destination or ID, and no text that a visitor has sent.
type Report struct {
	Name      string
	HideMoney bool
	// Stats has the totals, the series, and the breakdowns by country and device.
	Stats analytics.Stats
	conversions.Total
	Campaign *results.CampaignReport // nil for a link
	Splits   []reports.Split
}

// Open returns the report of a token, with its series in a time zone.
func (s *Service) Open(ctx context.Context, token, tz string) (*Report, error) {
	r, err := postgres.Row[row](ctx, s.DB, errNoReport, `SELECT `+columns+` FROM shared_reports
		WHERE hash = $1 AND (expires_at IS NULL OR expires_at > now())`, hashOf(token))
	if err != nil {
		return nil, err
	}
	if !s.Limiter.Take(ctx, auditName(r.ID), openRate).Allowed {
		return nil, problem.Unavailable(nil, "this report is being opened very often; try again in a minute")
	}
	report, err := s.read(ctx, r, tz)
	if problem.Is(err, problem.KindNotFound) {
		return nil, errNoReport
	}
	return report, err
}

func (s *Service) read(ctx context.Context, r row, tz string) (*Report, error) {
	reader := access.Actor{Name: auditName(r.ID), Workspace: r.Workspace, Role: access.Viewer}
	share, err := s.describe(ctx, r)
	if err != nil {
		return nil, err
	}
	now, err := s.find(ctx, reader, Subject{Campaign: share.Campaign, Code: share.Code, Domain: share.Domain})
	if err != nil {
		return nil, err
	}
	if r.CampaignAt != nil && !r.CampaignAt.Equal(*now.CampaignAt) {
		return nil, errNoReport
	}
	scope := reports.Scope{Campaign: share.Campaign, Code: share.Code, Domain: share.Domain}
	all, err := s.Reports.Stats(ctx, reader, reports.Question{Scope: scope, Range: reports.Range{TZ: tz}}, "")
	if err != nil {
		return nil, err
	}
	report := &Report{Name: r.Name, Total: all.Total, Stats: analytics.Stats{
		From: all.From, To: all.To, Interval: all.Interval, Series: all.Stats.Series,
		Clicks: all.Clicks, Suspected: all.Suspected, Visitors: all.Visitors, Credit: all.Credit,
		Breakdowns: map[string][]analytics.Share{
			"country": all.Stats.Breakdowns["country"], "device": all.Stats.Breakdowns["device"],
		},
	}}
	if r.Campaign != "" {
		result, err := s.Results.Of(ctx, reader, r.Campaign, false)
		if err != nil {
			return nil, err
		}
		report.Campaign = &result
	}
	report.Splits, err = s.Reports.Splits(ctx, reader, reports.SplitQuestion{Scope: scope})
	report.eachVariant(func(v *reports.SplitVariant) { v.URL = "" })
	if r.HideMoney {
		report.hideMoney()
	}
	return report, err
}

func (r *Report) eachVariant(change func(*reports.SplitVariant)) {
	for _, split := range r.Splits {
		for i := range split.Variants {
			change(&split.Variants[i])
		}
	}
}

func (r *Report) hideMoney() {
	r.HideMoney, r.Revenue = true, nil
	r.eachVariant(func(v *reports.SplitVariant) { v.Revenue = nil })
	if c := r.Campaign; c != nil {
		c.Revenue, c.Cost, c.ReturnOnCost, c.Notes = nil, nil, nil, nil
	}
}

package analytics

import (
	"context"
	"fmt"
	"strings"
	"time"

	"pipit/control/internal/plumbing/problem"
	"pipit/shared/geo"
	"pipit/shared/linkkey"
)

// MaxListedValues leaves room for every country.
const MaxListedValues = 250

// Stats answers a Query.
type Stats struct {
	From       time.Time          `json:"from" doc:"The start of the range. For an open range, the start of the first click's bucket."`
	To         time.Time          `json:"to" doc:"The first moment after the range. For an open range, now."`
	Interval   string             `json:"interval" enum:"hour,day,week,month" doc:"The length of a bucket of the series."`
	TZ         string             `json:"tz" doc:"The zone of the buckets."`
	Clicks     int64              `json:"clicks" doc:"Clicks by people."`
	Suspected  int64              `json:"suspected" doc:"The part of clicks that may be by scanners which pose as browsers."`
	Visitors   int64              `json:"visitors" doc:"Distinct pairs of address and browser among people, within 2%."`
	Bots       int64              `json:"bots" doc:"Requests by crawlers, link previews and other programs, and HEAD and prefetch requests."`
	Misses     int64              `json:"misses" doc:"404s on the workspace's own domains, by whole quarter-hours. 0 for a link, campaign, tag or filter."`
	Gone       int64              `json:"gone" doc:"Visits that got 410, by whole quarter-hours. 0 with a filter."`
	Series     []Point            `json:"series" nullable:"false" doc:"Every bucket of the range, oldest first. They add up to clicks and bots."`
	Breakdowns map[string][]Share `json:"breakdowns" doc:"People's clicks by country, region, city, device, os, browser, language, referrer, channel, rule and suspected, largest first. Each list adds up to clicks; 'other' holds the values that it has no room for."`
	Notes      []string           `json:"notes" nullable:"false" doc:"What a reader should know about these numbers."`
	Credit     geo.Credit         `json:"credit,omitzero" required:"false" doc:"Show this link with the countries: their source asks for it."`
}

// Point is one bucket of a series.
type Point struct {
	Start     time.Time `json:"start" doc:"The start of the bucket. The first may lie before the range, and counts only what is within it."`
	Clicks    int64     `json:"clicks" doc:"Clicks by people."`
	Suspected int64     `json:"suspected" doc:"The part of clicks that may be by scanners."`
	Bots      int64     `json:"bots" doc:"Requests by bots."`
}

// Share is one line of a breakdown.
type Share struct {
	Value  string `json:"value"`
	Clicks int64  `json:"clicks" doc:"Clicks by people."`
}

// Stats returns totals, a series and breakdowns.
func (s *Service) Stats(ctx context.Context, query Query) (*Stats, error) {
	q, err := query.check()
	if err != nil {
		return nil, err
	}
	stats := &Stats{TZ: q.Zone.String(), Notes: []string{}, Credit: s.geo.Credit()}
	sum := NewSummary()
	if err := s.store.Summarise(ctx, q, sum, stats); err != nil {
		return nil, err
	}
	stats.Gone, err = q.gone(ctx, s.db.Reader(ctx))
	if err != nil {
		return nil, err
	}
	if err := stats.fillSeries(q, sum, s.Now()); err != nil {
		return nil, err
	}
	stats.Visitors = min(int64(sum.Visitors.Flushed().Estimate()), stats.Clicks)
	if q.rounded {
		stats.Notes = append(stats.Notes,
			"The range was widened to whole quarter-hours, because single clicks of that age are no longer kept.")
	}
	if n := sum.Breakdowns[dimCountry][Unknown]; n > 0 {
		stats.Notes = append(stats.Notes, s.whyNoCountry(n))
	}
	stats.fillBreakdowns(sum)
	return stats, nil
}

func (stats *Stats) fillBreakdowns(sum *Summary) {
	stats.Breakdowns = make(map[string][]Share, NumDimensions)
	var trimmed []string
	for dim, breakdown := range sum.Breakdowns {
		known := breakdown[Other] // a visitor can send that word too
		delete(breakdown, Other)
		shares, rest := Ranked(breakdown), stats.Clicks
		for _, share := range shares {
			known += share.Clicks
		}
		if known < stats.Clicks {
			trimmed = append(trimmed, Dimensions[dim])
		}
		shares = shares[:min(len(shares), MaxListedValues)]
		for _, share := range shares {
			rest -= share.Clicks
		}
		if rest > 0 {
			shares = append(shares, Share{Other, rest})
		}
		stats.Breakdowns[Dimensions[dim]] = shares
	}
	stats.Breakdowns[SuspectedFilter] = suspectedShares(sum, stats.Clicks)
	if len(trimmed) > 0 {
		stats.Notes = append(stats.Notes, fmt.Sprintf(
			"There were too many values of %s to keep them all, so %q may hold some clicks of listed ones. "+
				"A filter gives a value's exact count.", strings.Join(trimmed, " and "), Other))
	}
}

func (s *Service) whyNoCountry(clicks int64) string {
	subject := fmt.Sprintf("The country of %d clicks is unknown", clicks)
	if clicks == 1 {
		subject = "The country of 1 click is unknown"
	}
	if !s.geo.Loaded() {
		return subject + ": control has no location file (--geoip-db), " +
			"and the edge sent no country (--geoip-db or --country-header)."
	}
	return subject + ": the address is private or not in the location file, or the click was counted without one. " +
		"Behind a proxy, set the edge's --trusted-proxies."
}

// MaxTop is the length of the longest list of top links.
const MaxTop = 1000

// TopLink is a link with its counts over a range.
type TopLink struct {
	Key          linkkey.Key
	Clicks, Bots int64
}

// Top returns the links with the most clicks. Ties go to more bots, then to the lower key.
func (s *Service) Top(ctx context.Context, query Query, limit int) (top []TopLink, err error) {
	q, err := query.check()
	if err != nil {
		return nil, err
	}
	if limit < 1 || limit > MaxTop {
		return nil, problem.Invalid("limit", "must be from 1 to %d", MaxTop)
	}
	return s.store.Top(ctx, q, limit)
}

package analytics

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// maxListedValues leaves room for every country.
const maxListedValues = 250

// Stats answers a Query.
type Stats struct {
	From       time.Time          `json:"from" doc:"The start of the range. For an open range, the start of the first click's bucket."`
	To         time.Time          `json:"to" doc:"The first moment after the range. For an open range, now."`
	Interval   string             `json:"interval" enum:"hour,day,week,month" doc:"The length of a bucket of the series."`
	TZ         string             `json:"tz" doc:"The zone of the buckets."`
	Clicks     int64              `json:"clicks" doc:"Clicks by people."`
	Visitors   int64              `json:"visitors" doc:"Distinct pairs of address and browser among people, within 2%."`
	Bots       int64              `json:"bots" doc:"Requests by crawlers, link previews and other programs, and HEAD and prefetch requests."`
	Misses     int64              `json:"misses" doc:"404s on the workspace's own domains, by whole quarter-hours. 0 for a link, campaign, tag or filter."`
	Gone       int64              `json:"gone" doc:"Visits that got 410, by whole quarter-hours. 0 with a filter."`
	Series     []Point            `json:"series" nullable:"false" doc:"Every bucket of the range, oldest first. They add up to clicks and bots."`
	Breakdowns map[string][]Share `json:"breakdowns" doc:"People's clicks by country, region, city, device, os, browser, language, referrer, channel and rule, largest first. Each list adds up to clicks; 'other' holds the values that it has no room for."`
	Notes      []string           `json:"notes" nullable:"false" doc:"What a reader should know about these numbers."`
}

// Point is one bucket of a series.
type Point struct {
	Start  time.Time `json:"start" doc:"The start of the bucket. The first may lie before the range, and counts only what is within it."`
	Clicks int64     `json:"clicks" doc:"Clicks by people."`
	Bots   int64     `json:"bots" doc:"Requests by bots."`
}

// Share is one line of a breakdown.
type Share struct {
	Value  string `json:"value"`
	Clicks int64  `json:"clicks" doc:"Clicks by people."`
}

// Stats returns totals, a series and breakdowns.
func (s *Store) Stats(ctx context.Context, query Query) (*Stats, error) {
	q, err := query.check()
	if err != nil {
		return nil, err
	}
	stats := &Stats{TZ: q.zone.String(), Notes: []string{}}
	sum := newSummary()
	if err := s.backend.summarise(ctx, q, sum, stats); err != nil {
		return nil, err
	}
	if stats.Gone, err = q.gone(ctx, s.db.Reader(ctx)); err != nil {
		return nil, err
	}
	if err := stats.fillSeries(q, sum.quarters, s.now()); err != nil {
		return nil, err
	}
	stats.Visitors = min(int64(sum.visitors.settled().Estimate()), stats.Clicks)
	if q.rounded {
		stats.Notes = append(stats.Notes, "The range was widened to whole quarter-hours, because single clicks of that age are no longer kept.")
	}
	if n := sum.breakdowns[dimCountry][unknown]; n > 0 {
		stats.Notes = append(stats.Notes, s.whyNoCountry(n))
	}
	stats.fillBreakdowns(sum)
	return stats, nil
}

func (s inPostgres) summarise(ctx context.Context, q *question, sum *summary, stats *Stats) error {
	return s.answer(ctx, q, func(tx pgx.Tx) (err error) {
		if err = q.summarise(ctx, tx, sum); err == nil {
			stats.Misses, err = q.misses(ctx, tx)
		}
		return err
	})
}

func (q *question) summarise(ctx context.Context, tx pgx.Tx, sum *summary) error {
	add := func(p *packRow) { sum.add(&p.dictionary, p.clicks) }
	if len(q.filters) > 0 || q.combined() {
		if err := q.needSingleClicks(ctx, tx); err != nil {
			return err
		}
		return q.scan(ctx, tx, q.asked, nil, add)
	}
	whole, ends, err := q.split(ctx, tx)
	if err != nil {
		return err
	}
	for _, end := range ends {
		if err := q.scan(ctx, tx, end, nil, add); err != nil {
			return err
		}
	}
	if err := readRollups(ctx, tx, q.rollup(), whole, sum); err != nil || q.Link == nil {
		return err
	}
	return eachPack(ctx, tx, `SELECT `+packColumns+` FROM (
			SELECT * FROM link_days WHERE`+q.where()+`AND day >= @from_day AND day < @to_day AND loose_packs > 0
		) d`+loosePacks(tx), q.args(whole), add)
}

func (stats *Stats) fillBreakdowns(sum *summary) {
	stats.Breakdowns = make(map[string][]Share, dimensions)
	var trimmed []string
	for dim, breakdown := range sum.breakdowns {
		known := breakdown[other] // a visitor can send that word too
		delete(breakdown, other)
		shares, rest := ranked(breakdown), stats.Clicks
		for _, share := range shares {
			known += share.Clicks
		}
		if known < stats.Clicks {
			trimmed = append(trimmed, Dimensions[dim])
		}
		shares = shares[:min(len(shares), maxListedValues)]
		for _, share := range shares {
			rest -= share.Clicks
		}
		if rest > 0 {
			shares = append(shares, Share{other, rest})
		}
		stats.Breakdowns[Dimensions[dim]] = shares
	}
	if len(trimmed) > 0 {
		stats.Notes = append(stats.Notes, fmt.Sprintf(
			"There were too many values of %s to keep them all, so %q may hold some clicks of listed ones. A filter gives a value's exact count.",
			strings.Join(trimmed, " and "), other))
	}
}

func (s *Store) whyNoCountry(clicks int64) string {
	subject := fmt.Sprintf("The country of %d clicks is unknown", clicks)
	if clicks == 1 {
		subject = "The country of 1 click is unknown"
	}
	if s.geo == nil {
		return subject + ": control has no location file (--geoip-db), and the edge sent no country (--geoip-db or --country-header)."
	}
	return subject + ": the address is private or not in the location file, or the click was counted without one. Behind a proxy, set the edge's --trusted-proxies."
}

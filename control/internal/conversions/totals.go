package conversions

import (
	"context"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/money"
	"pipit/shared/linkkey"
)

// These take a workspace, keys and queries that the caller has checked.

// Total is what some links have earned.
type Total struct {
	Conversions int64     `json:"conversions" doc:"Leads and sales."`
	Revenue     money.Sum `json:"revenue" nullable:"false" doc:"Sales less refunds, for each currency."`
}

// Empty reports that there is no lead, sale or refund.
func (t Total) Empty() bool { return t.Conversions == 0 && len(t.Revenue) == 0 }

// Plus returns the sum of two totals.
func (t Total) Plus(more Total) Total {
	t.Conversions += more.Conversions
	for _, amount := range more.Revenue {
		t.Revenue = t.Revenue.Plus(amount)
	}
	return t
}

func (t *Total) add(p *part) {
	t.Conversions += p.conversions
	if p.currency != "" {
		t.Revenue = t.Revenue.Plus(money.Amount{Currency: p.currency, Amount: p.revenue})
	}
}

// Summary is a query's conversions, cut in three ways.
type Summary struct {
	Total
	Series          []Total
	Rules, Channels map[string]Total
}

// Summarise adds up a query's conversions. starts are those of the series' buckets, in order.
func (s *Service) Summarise(ctx context.Context, q analytics.Query, starts []time.Time) (Summary, error) {
	sum := Summary{Series: make([]Total, max(1, len(starts))), Rules: map[string]Total{}, Channels: map[string]Total{}}
	err := s.sum(ctx, q, nil, coverOf(rangeOf(q), starts), func(p *part) {
		rule, channel := sum.Rules[p.rule], sum.Channels[p.channel]
		for _, total := range [...]*Total{&sum.Total, &sum.Series[p.bucket], &rule, &channel} {
			total.add(p)
		}
		sum.Rules[p.rule], sum.Channels[p.channel] = rule, channel
	})
	return sum, err
}

// Extent returns the quarter-hours from the first conversion of a query's narrowest scope to its last, within the
// query's range. It is empty if there is none.
func (s *Service) Extent(ctx context.Context, q analytics.Query) (period.Range, error) {
	r := rangeOf(q).Widen(period.Quarter)
	var first, after int64
	err := s.db.Reader(ctx).QueryRow(ctx, `SELECT coalesce(min(start), 0), coalesce(max(start) + 1, 0)
		FROM conversion_sums WHERE scope = $1 AND span = 1 AND start >= $2 AND start < $3`,
		q.RollupName(), period.QuarterOf(r.From), period.QuarterOf(r.To)).Scan(&first, &after)
	return period.Range{From: first * period.Quarter, To: after * period.Quarter}, err
}

// OfLinksIn returns each link's part of a query's conversions.
func (s *Service) OfLinksIn(ctx context.Context, q analytics.Query, keys []linkkey.Key) ([]Total, error) {
	totals := make([]Total, len(keys))
	if len(keys) == 0 {
		return totals, nil
	}
	return totals, s.sum(ctx, q, keys, coverOf(rangeOf(q), nil), func(p *part) { totals[p.scope].add(p) })
}

// RuleTotal is what the clicks of a rule or variant have earned.
type RuleTotal struct {
	Total
	ConvertedClicks int64 // with a lead or a sale
}

// ByRule returns a query's conversions by the ID of their rule.
func (s *Service) ByRule(ctx context.Context, q analytics.Query) (map[string]RuleTotal, error) {
	rules := map[string]RuleTotal{}
	return rules, s.sum(ctx, q, nil, coverOf(rangeOf(q), nil), func(p *part) {
		total := rules[p.rule]
		total.add(p)
		total.ConvertedClicks += p.clicks
		rules[p.rule] = total
	})
}

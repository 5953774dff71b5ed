package reports

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/conversions"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/reports/abtest"
	"pipit/shared/behaviour"
)

// SplitQuestion asks for the A/B tests of a link, or of many links together.
type SplitQuestion struct {
	Scope
	From    string `query:"from" doc:"As for stats."`
	To      string `query:"to"`
	TZ      string `query:"tz"`
	Channel string `query:"channel"`
}

// Split is the result of one A/B test.
type Split struct {
	Rule     string           `json:"rule"`
	Variants []SplitVariant   `json:"variants" nullable:"false"`
	Winner   *string          `json:"winner" doc:"A variant's name. Null while the data cannot pick one."`
	Lead     *abtest.Estimate `json:"lead,omitempty" doc:"The best rate less that of its closest rival. A winner needs low above 0."`
	Verdict  string           `json:"verdict" doc:"The result in plain words."`
	Notes    []string         `json:"notes" nullable:"false"`
}

// SplitVariant is one arm of a test.
type SplitVariant struct {
	Name      string  `json:"name"`
	URL       string  `json:"url,omitempty" doc:"Of one link's test only."`
	Share     float64 `json:"share,omitempty" doc:"Of one link's test only: the part of the visitors that its weight asks for."`
	Clicks    int64   `json:"clicks" doc:"By people, less the suspected ones."`
	Suspected int64   `json:"suspected"`
	Converted int64   `json:"converted" doc:"Clicks that led to a lead or a sale."`
	conversions.Total
	Rate abtest.Estimate `json:"rate" doc:"converted over clicks, with its 95% interval."`

	label string // under which its clicks are stored
}

// Splits compares the variants of each A/B test in a scope.
func (s *Service) Splits(ctx context.Context, actor access.Actor, asked SplitQuestion) ([]Split, error) {
	within := Range{From: asked.From, To: asked.To, TZ: asked.TZ, Channel: asked.Channel}
	q, l, err := s.query(ctx, actor, Question{Scope: asked.Scope, Range: within})
	if err != nil {
		return nil, err
	}
	clicks, suspected, err := s.clicksByRule(ctx, q)
	if err != nil {
		return nil, err
	}
	splits := splitsNamedIn(clicks)
	if l != nil && !l.Deleted {
		splits = splitsOf(l)
	}
	if len(splits) == 0 {
		return nil, nil
	}
	notes := []string{}
	leftOut, err := s.suspectedByRule(ctx, q, suspected)
	if problem.Is(err, problem.KindInvalid) {
		notes = append(notes, fmt.Sprintf(
			"%d suspected clicks could not be left out, since single clicks of that age are no longer kept.",
			suspected))
	} else if err != nil {
		return nil, err
	}
	earned, err := s.Conversions.ByRule(ctx, q)
	for i := range splits {
		split := &splits[i]
		for j := range split.Variants {
			v := &split.Variants[j]
			v.Suspected, v.Total, v.Converted = leftOut[v.label], earned[v.label].Total, earned[v.label].ConvertedClicks
			v.Clicks = max(0, clicks[v.label]-v.Suspected) // more may have come between the two questions
		}
		split.Notes = slices.Clone(notes)
		split.judge()
	}
	return splits, err
}

func (s *Service) clicksByRule(
	ctx context.Context, q analytics.Query,
) (byRule map[string]int64, suspected int64, err error) {
	stats, err := s.Clicks.Stats(ctx, q)
	if err != nil {
		return nil, 0, err
	}
	byRule = map[string]int64{}
	for _, share := range stats.Breakdowns["rule"] {
		byRule[share.Value] = share.Clicks
	}
	return byRule, stats.Suspected, nil
}

// suspectedByRule reads single clicks, and so does not ask where none is suspected.
func (s *Service) suspectedByRule(ctx context.Context, q analytics.Query, inAll int64) (map[string]int64, error) {
	if inAll == 0 {
		return nil, nil
	}
	q.Filters = maps.Clone(q.Filters)
	q.Filters[analytics.SuspectedFilter] = "true"
	byRule, _, err := s.clicksByRule(ctx, q)
	return byRule, err
}

// splitsOf lists a link's tests, with the variants that have had no click.
func splitsOf(l *links.Link) (splits []Split) {
	for i, rule := range behaviour.WithIDs(l.Rules) {
		if len(rule.Split) < 2 {
			continue
		}
		var weights float64
		for _, v := range rule.Split {
			weights += float64(max(v.Weight, 1))
		}
		split := Split{Rule: rule.NameAt(i)}
		for j, v := range rule.Split {
			split.Variants = append(split.Variants, SplitVariant{
				Name: v.NameAt(j), URL: v.URL, Share: float64(max(v.Weight, 1)) / weights,
				label: strings.TrimSpace(behaviour.VariantLabel(rule.ID, v.ID)),
			})
		}
		splits = append(splits, split)
	}
	return splits
}

// splitsNamedIn finds the tests of many links by the labels of their clicks.
func splitsNamedIn(clicks map[string]int64) (splits []Split) {
	separator := behaviour.VariantLabel("", "")
	for _, label := range slices.Sorted(maps.Keys(clicks)) {
		cut := strings.LastIndex(label, separator)
		if cut < 0 {
			continue
		}
		rule, variant := label[:cut], label[cut+len(separator):]
		at := slices.IndexFunc(splits, func(s Split) bool { return s.Rule == rule })
		if at < 0 {
			at, splits = len(splits), append(splits, Split{Rule: rule})
		}
		splits[at].Variants = append(splits[at].Variants, SplitVariant{Name: variant, label: label})
	}
	return slices.DeleteFunc(splits, func(s Split) bool { return len(s.Variants) < 2 })
}

// judge fills in the rates and the verdict.
func (s *Split) judge() {
	samples := make([]abtest.Sample, len(s.Variants))
	var converted int64
	for i := range s.Variants {
		v := &s.Variants[i]
		// A click that has converted may be suspected, outside the range, or still on its way.
		samples[i] = abtest.Sample{Successes: min(v.Converted, v.Clicks), Trials: v.Clicks}
		v.Rate = samples[i].Rate()
		converted += samples[i].Successes
	}
	const undecided = "The data cannot pick a winner: "
	if converted == 0 {
		s.Verdict = undecided + "no click has led to a conversion."
		return
	}
	c := abtest.Compare(samples)
	leader, rival := s.Variants[c.Leader].Name, s.Variants[c.Rival].Name
	s.Lead = &c.Lead
	switch {
	case c.Decided():
		s.Winner = &leader
		s.Verdict = fmt.Sprintf("%s wins: its rate is %s to %s percentage points above that of %s.",
			leader, points(c.Lead.Low), points(c.Lead.High), rival)
	case c.TooFew:
		s.Verdict = fmt.Sprintf(undecided+"it takes %d clicks that converted, and has %d.",
			abtest.LeastSuccesses, converted)
	default:
		s.Verdict = fmt.Sprintf(undecided+
			"the rate of %s may be from %s percentage points below that of %s to %s above.",
			leader, points(-c.Lead.Low), rival, points(c.Lead.High))
	}
}

func points(share float64) string { return fmt.Sprintf("%.2f", 100*share) }

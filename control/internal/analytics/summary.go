package analytics

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// maxStoredValues bounds each breakdown of a rollup.
	maxStoredValues = 500
	// maxHeldValues bounds each breakdown while clicks are added up.
	maxHeldValues = 50_000
)

// summary is what is known of a set of clicks once the single ones are gone.
type summary struct {
	quarters map[int32]Total
	// A breakdown adds up to less than the clicks once it has been trimmed.
	breakdowns [dimensions]map[string]int64
	visitors   visitors
	// seen spans the clicks that were added singly. It is not part of the stored form.
	seen period
}

func newSummary() *summary {
	s := &summary{quarters: map[int32]Total{}, seen: period{endOfTime, 0}}
	for dim := range s.breakdowns {
		s.breakdowns[dim] = map[string]int64{}
	}
	return s
}

// add counts runs of clicks. Each run is in order, within one quarter-hour, and not empty.
func (s *summary) add(d *dictionary, runs ...[]click) {
	for _, run := range runs {
		quarter := quarterOf(run[0].at)
		s.quarters[quarter] = s.quarters[quarter].plus(totalOf(run))
		s.seen = period{min(s.seen.from, run[0].at), max(s.seen.to, run[len(run)-1].at+1)}
		for i := range run {
			if !run[i].bot {
				s.visitors.add(run[i].visitor)
			}
		}
	}
	for dim, breakdown := range s.breakdowns {
		d.unmark()
		for _, run := range runs {
			for i := range run {
				if id := run[i].values[dim]; !run[i].bot {
					if d.marks[id]++; d.marks[id] == 1 {
						d.marked = append(d.marked, id)
					}
				}
			}
		}
		for _, id := range d.marked {
			breakdown[d.texts[id]] += int64(d.marks[id])
		}
	}
	s.trim(maxHeldValues, maxHeldValues/2)
}

func (s *summary) merge(more *summary) error {
	for quarter, total := range more.quarters {
		s.quarters[quarter] = s.quarters[quarter].plus(total)
	}
	for dim, breakdown := range more.breakdowns {
		for value, clicks := range breakdown {
			s.breakdowns[dim][value] += clicks
		}
	}
	s.seen = period{min(s.seen.from, more.seen.from), max(s.seen.to, more.seen.to)}
	return s.visitors.merge(&more.visitors)
}

// trim cuts each breakdown that has more than limit values down to the largest keep.
func (s *summary) trim(limit, keep int) {
	for _, breakdown := range s.breakdowns {
		if len(breakdown) > limit {
			for _, share := range ranked(breakdown)[keep:] {
				delete(breakdown, share.Value)
			}
		}
	}
}

func ranked(breakdown map[string]int64) []Share {
	shares := make([]Share, 0, len(breakdown))
	for value, clicks := range breakdown {
		shares = append(shares, Share{value, clicks})
	}
	slices.SortFunc(shares, func(a, b Share) int {
		if order := cmp.Compare(b.Clicks, a.Clicks); order != 0 {
			return order
		}
		return strings.Compare(a.Value, b.Value)
	})
	return shares
}

package analytics

import (
	"cmp"
	"slices"
	"strings"

	"pipit/control/internal/analytics/period"
)

const (
	// MaxStoredValues bounds each breakdown of a rollup.
	MaxStoredValues = 500
	// MaxHeldValues bounds each breakdown while clicks are added up.
	MaxHeldValues = 50_000
)

// Summary is what is known of a set of clicks once the single ones are gone.
type Summary struct {
	Quarters map[int32]Total
	// A breakdown adds up to less than the clicks once it has been trimmed.
	Breakdowns [NumDimensions]map[string]int64
	Visitors   Visitors
	// Suspected counts within the clicks of Quarters. Stores keep it beside the stored form, which is older.
	Suspected map[SuspectedCell]int64
	// Seen spans the clicks that were added singly. It is not part of the stored form.
	Seen period.Range
}

// NewSummary returns the summary of no clicks.
func NewSummary() *Summary {
	s := &Summary{
		Quarters: map[int32]Total{}, Suspected: map[SuspectedCell]int64{},
		Seen: period.Range{From: period.EndOfTime, To: 0},
	}
	for dim := range s.Breakdowns {
		s.Breakdowns[dim] = map[string]int64{}
	}
	return s
}

// Add counts runs of clicks. Each run is in order, within one quarter-hour, and not empty.
func (s *Summary) Add(d *Dictionary, runs ...[]Record) {
	for _, run := range runs {
		quarter := period.QuarterOf(run[0].At)
		s.Quarters[quarter] = s.Quarters[quarter].Plus(TotalOf(run))
		s.Seen = period.Range{From: min(s.Seen.From, run[0].At), To: max(s.Seen.To, run[len(run)-1].At+1)}
		for i := range run {
			if !run[i].Bot {
				s.Visitors.Add(run[i].Visitor)
			}
			if why := run[i].Suspicion; why != NotSuspected {
				s.Suspected[SuspectedCell{quarter, why}]++
			}
		}
	}
	for dim, breakdown := range s.Breakdowns {
		d.unmark()
		for _, run := range runs {
			for i := range run {
				if id := run[i].Values[dim]; !run[i].Bot {
					d.marks[id]++
					if d.marks[id] == 1 {
						d.marked = append(d.marked, id)
					}
				}
			}
		}
		for _, id := range d.marked {
			breakdown[d.Texts[id]] += int64(d.marks[id])
		}
	}
	s.Trim(MaxHeldValues, MaxHeldValues/2)
}

// Merge adds another summary.
func (s *Summary) Merge(more *Summary) error {
	for quarter, total := range more.Quarters {
		s.Quarters[quarter] = s.Quarters[quarter].Plus(total)
	}
	for cell, clicks := range more.Suspected {
		s.Suspected[cell] += clicks
	}
	for dim, breakdown := range more.Breakdowns {
		for value, clicks := range breakdown {
			s.Breakdowns[dim][value] += clicks
		}
	}
	s.Seen = period.Range{From: min(s.Seen.From, more.Seen.From), To: max(s.Seen.To, more.Seen.To)}
	return s.Visitors.Merge(&more.Visitors)
}

// Trim cuts each breakdown that has more than limit values down to the largest keep.
func (s *Summary) Trim(limit, keep int) {
	for _, breakdown := range s.Breakdowns {
		if len(breakdown) > limit {
			for _, share := range Ranked(breakdown)[keep:] {
				delete(breakdown, share.Value)
			}
		}
	}
}

// Ranked lists a breakdown, largest first.
func Ranked(breakdown map[string]int64) []Share {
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

// Cell names a rollup: of which scope, how many quarter-hours long, and from which one.
type Cell struct {
	Scope       string
	Span, Start int32
}

// Day returns the cell of the day that c lies in.
func (c Cell) Day() Cell {
	return Cell{c.Scope, period.QuartersPerDay, c.Start - c.Start%period.QuartersPerDay}
}

// CompareCells orders cells as the stores' keys do.
func CompareCells(a, b Cell) int {
	return cmp.Or(strings.Compare(a.Scope, b.Scope), cmp.Compare(a.Span, b.Span), cmp.Compare(a.Start, b.Start))
}

package analytics

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/zone"
)

// Query is a question about clicks.
type Query struct {
	Scope
	From, To time.Time         // From is in the range and To is not; zero leaves that end open
	Interval string            // hour, day, week or month; "" picks one
	TZ       string            // an IANA zone; "" is UTC
	Filters  map[string]string // dimension → value; an empty value filters nothing

	// Covers is quarter-hours that a series with an open end must reach, though they may have no clicks.
	Covers period.Range

	// ExternalID narrows a page of single clicks. Counts are not kept by it.
	ExternalID string
}

// Question is a Query that has been checked.
type Question struct {
	Query
	Zone       *time.Location
	Conditions []Condition
	Suspicions Suspicions
	Range      period.Range
	Horizon    int64 // single clicks are kept from here on
	rounded    bool  // an end of the range was moved to a quarter-hour
}

// Condition is a filter, by its dimension's index.
type Condition struct {
	Dim   int
	Value string
}

// KeepsCase is true of channels and rules, which are named by users, who may tell two apart by case.
func KeepsCase(dim int) bool { return dim == DimChannel || dim == DimRule }

func (query Query) check() (*Question, error) {
	if err := query.Scope.check(); err != nil {
		return nil, err
	}
	q := &Question{Query: query, Range: period.Range{To: period.EndOfTime}}
	var err error
	q.Zone, err = zone.Load(q.TZ)
	if err != nil {
		return nil, problem.Invalid("tz", "%v", err)
	}
	if q.Interval != "" && !calendar.Interval(q.Interval).Valid() {
		return nil, problem.Invalid("interval", "must be hour, day, week or month, not %.40q", q.Interval)
	}
	if err := cmp.Or(readEnd("from", q.From, &q.Range.From), readEnd("to", q.To, &q.Range.To)); err != nil {
		return nil, err
	}
	if !q.From.IsZero() && !q.To.IsZero() && !q.From.Before(q.To) {
		return nil, problem.Invalid("to", "must be later than from")
	}
	q.Suspicions, err = parseSuspicions(q.Filters[SuspectedFilter])
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(q.Filters)) {
		if name == SuspectedFilter {
			continue
		}
		dim := slices.Index(Dimensions[:], name)
		if dim < 0 {
			return nil, problem.Invalid("filter", "%.40q is not one of %s", name, strings.Join(Dimensions[:], ", "))
		}
		if q.Filters[name] != "" {
			q.Conditions = append(q.Conditions, Condition{dim, q.Filters[name]})
		}
	}
	return q, nil
}

func readEnd(field string, t time.Time, end *int64) error {
	if t.IsZero() {
		return nil
	}
	if year := t.UTC().Year(); year < 1900 || year > 9998 {
		return problem.Invalid(field, "must be in the years 1900 to 9998")
	}
	*end = period.Millis(t)
	return nil
}

// Filtered reports a question about only some of its scope's clicks.
func (q *Question) Filtered() bool { return len(q.Conditions) > 0 || q.Suspicions != 0 }

// Matches reports whether a click meets every condition.
func (q *Question) Matches(d *Dictionary, c *Record) bool {
	for _, f := range q.Conditions {
		text := d.Texts[c.Values[f.Dim]]
		if text != f.Value && (KeepsCase(f.Dim) || !strings.EqualFold(text, f.Value)) {
			return false
		}
	}
	return q.Suspicions.Passes(c.Suspicion)
}

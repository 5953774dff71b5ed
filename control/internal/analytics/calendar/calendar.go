package calendar

import "time"

// Interval is the length of a bucket.
type Interval string

// The intervals. A week starts on Monday.
const (
	Hour  Interval = "hour"
	Day   Interval = "day"
	Week  Interval = "week"
	Month Interval = "month"
)

const (
	quarter = 15 * time.Minute
	day     = 24 * time.Hour
)

// Valid reports whether i is one of the intervals.
func (i Interval) Valid() bool { return i == Hour || i == Day || i == Week || i == Month }

// Fitting returns an interval that makes a readable chart of a range.
func Fitting(length time.Duration) Interval {
	switch {
	case length <= 3*day:
		return Hour
	case length <= 120*day:
		return Day
	case length <= 730*day:
		return Week
	}
	return Month
}

// Starts lists, in from's zone, the starts of the buckets that overlap a range
// that is not empty. It reports false if there are more than limit.
func (i Interval) Starts(from, to time.Time, limit int) ([]time.Time, bool) {
	next := hours(from)
	if i != Hour {
		next = i.dates(from)
	}
	starts := []time.Time{next()}
	for start := next(); start.Before(to); start = next() {
		switch {
		case start.Equal(starts[len(starts)-1]): // a date that the zone skipped
		case len(starts) == limit:
			return nil, false
		default:
			starts = append(starts, start)
		}
	}
	return starts, true
}

// hours walks by quarters, because a change of clocks can be half an hour. An
// hour that repeats is two buckets.
func hours(from time.Time) (next func() time.Time) {
	t := from.Truncate(quarter)
	for t.Minute() >= 15 {
		t = t.Add(-quarter)
	}
	return func() time.Time {
		start := t
		t = t.Add(quarter)
		for t.Minute() >= 15 {
			t = t.Add(quarter)
		}
		return start
	}
}

// dates counts on a calendar without a zone, so that it never drifts.
func (i Interval) dates(from time.Time) (next func() time.Time) {
	date := dateOf(from)
	months, days := 0, 1
	switch i {
	case Week:
		date, days = date.AddDate(0, 0, -(int(date.Weekday())+6)%7), 7
	case Month:
		date, months, days = date.AddDate(0, 0, 1-date.Day()), 1, 0
	}
	return func() time.Time {
		start := FirstMoment(date, from.Location())
		date = date.AddDate(0, months, days)
		return start
	}
}

// BeginsDay reports whether t is the first moment of a date in its zone.
func BeginsDay(t time.Time) bool { return t.Equal(FirstMoment(t, t.Location())) }

// AddDays is t.AddDate for days, but takes the first moment of one date to that of another.
func AddDays(t time.Time, days int) time.Time {
	if !BeginsDay(t) {
		return t.AddDate(0, 0, days)
	}
	return FirstMoment(dateOf(t).AddDate(0, 0, days), t.Location())
}

// dateOf returns the date that t shows, as a midnight in UTC.
func dateOf(t time.Time) time.Time {
	year, month, date := t.Date()
	return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
}

// FirstMoment returns when the date that t shows begins in a zone. time.Date may pick the wrong
// side where a change of clocks skips or repeats midnight.
func FirstMoment(t time.Time, zone *time.Location) time.Time {
	date := dateOf(t)
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offset(date.Add(-day)), offset(date.Add(day))
	start := date.Add(-max(before, after))
	if start.Add(offset(start)).Before(date) {
		start = date.Add(-min(before, after))
	}
	return start.In(zone)
}

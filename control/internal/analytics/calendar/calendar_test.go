package calendar

import (
	"slices"
	"testing"
	"time"

	"pipit/shared/zone"
)

// These zones have odd offsets, half-hour changes, or changes at midnight. Apia skipped 30 December 2011.
var zones = []string{
	"UTC", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Chatham",
	"America/Havana", "America/Santiago", "Asia/Beirut", "Pacific/Apia",
}

// begins reads the clock on both sides of a moment.
func begins(i Interval, t time.Time) bool {
	newDay := t.Day() != t.Add(-time.Second).Day()
	switch i {
	case Hour:
		return t.Minute() == 0
	case Day:
		return newDay
	case Week:
		return newDay && t.Weekday() == time.Monday
	}
	return newDay && t.Day() == 1
}

func TestBucketsStartWhereTheLocalClockSays(t *testing.T) {
	for _, name := range zones {
		location, err := zone.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, year := range []int{2011, 2026} {
			from := time.Date(year, 2, 11, 10, 47, 1, 0, location)
			to := from.AddDate(1, 0, 0)
			for _, interval := range []Interval{Hour, Day, Week, Month} {
				at := from.Truncate(quarter)
				for !begins(interval, at) {
					at = at.Add(-quarter)
				}
				var want []time.Time
				for ; at.Before(to); at = at.Add(quarter) {
					if begins(interval, at) {
						want = append(want, at)
					}
				}
				if got, _ := interval.Starts(from, to, len(want)); !slices.EqualFunc(got, want, time.Time.Equal) {
					t.Errorf("%s, %d, by %s: got %d buckets that differ from the %d wanted", name, year, interval, len(got), len(want))
				}
				if _, ok := interval.Starts(from, to, len(want)-1); ok {
					t.Errorf("%s, %d, by %s: went over the limit", name, year, interval)
				}
			}
		}
	}
}

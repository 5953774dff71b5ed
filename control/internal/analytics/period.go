package analytics

import "time"

// Every zone in use is a whole number of quarter-hours from UTC, so quarters add
// up to any zone's hours and days.
const (
	quarterMillis  = 15 * 60 * 1000
	quartersPerDay = 96
	dayMillis      = quartersPerDay * quarterMillis

	// endOfTime is the start of the year 10000, which closes an open range.
	endOfTime = 253402300800000
)

// period runs from one Unix millisecond up to, and not including, another. Neither is negative.
type period struct{ from, to int64 }

func (p period) empty() bool { return p.from >= p.to }

func (p period) holds(at int64) bool { return p.from <= at && at < p.to }

// cut returns the whole units within p, and the pieces before and after them that are not empty.
func (p period) cut(unit int64) (whole period, ends []period) {
	whole = period{roundUp(p.from, unit), roundDown(p.to, unit)}
	pieces := []period{{p.from, whole.from}, {whole.to, p.to}}
	if whole.empty() {
		whole, pieces = period{}, []period{p}
	}
	for _, piece := range pieces {
		if !piece.empty() {
			ends = append(ends, piece)
		}
	}
	return whole, ends
}

func roundDown(at, unit int64) int64 { return at - at%unit }

func roundUp(at, unit int64) int64 { return roundDown(at+unit-1, unit) }

func quarterOf(at int64) int32 { return int32(at / quarterMillis) }

func dayOf(at int64) int32 { return int32(at / dayMillis) }

func dayStart(day int32) time.Time { return time.UnixMilli(int64(day) * dayMillis).UTC() }

// millis returns the first millisecond that is not before t.
func millis(t time.Time) int64 {
	return min(max(t.Add(time.Millisecond-1).UnixMilli(), 0), endOfTime)
}

const (
	// A click outside these bounds was dated by a broken clock.
	earliestClick = 1577836800000 // 2020
	maxClockLead  = 60 * 60 * 1000
)

// plausible returns at, or now if at cannot be true.
func plausible(at, now int64) int64 {
	if at < earliestClick || at > now+maxClockLead {
		return now
	}
	return at
}

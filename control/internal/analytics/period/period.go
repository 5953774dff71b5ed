package period

import "time"

// Every zone in use is a whole number of quarter-hours from UTC, so quarters add
// up to any zone's hours and days.
const (
	Quarter        = 15 * 60 * 1000
	QuartersPerDay = 96
	Day            = QuartersPerDay * Quarter

	// EndOfTime is the start of the year 10000, which closes an open range.
	EndOfTime = 253402300800000
)

// Range runs from one Unix millisecond up to, and not including, another. Neither is negative.
type Range struct{ From, To int64 }

// Empty reports a range without a moment.
func (p Range) Empty() bool { return p.From >= p.To }

// Holds reports whether a moment is in the range.
func (p Range) Holds(at int64) bool { return p.From <= at && at < p.To }

// Cut returns the whole units within p, and the pieces before and after them that are not empty.
func (p Range) Cut(unit int64) (whole Range, ends []Range) {
	whole = Range{RoundUp(p.From, unit), RoundDown(p.To, unit)}
	pieces := []Range{{p.From, whole.From}, {whole.To, p.To}}
	if whole.Empty() {
		whole, pieces = Range{}, []Range{p}
	}
	for _, piece := range pieces {
		if !piece.Empty() {
			ends = append(ends, piece)
		}
	}
	return whole, ends
}

// RoundDown returns the last multiple of unit that is not after at.
func RoundDown(at, unit int64) int64 { return at - at%unit }

// RoundUp returns the first multiple of unit that is not before at.
func RoundUp(at, unit int64) int64 { return RoundDown(at+unit-1, unit) }

// QuarterOf numbers a moment's quarter-hour, from 1970.
func QuarterOf(at int64) int32 { return int32(at / Quarter) }

// DayOf numbers a moment's day, from 1970.
func DayOf(at int64) int32 { return int32(at / Day) }

// DayStart returns a day's first moment.
func DayStart(day int32) time.Time { return time.UnixMilli(int64(day) * Day).UTC() }

// Millis returns the first millisecond that is not before t.
func Millis(t time.Time) int64 {
	return min(max(t.Add(time.Millisecond-1).UnixMilli(), 0), EndOfTime)
}

// Days returns the range from the start of one day to the end of another.
func Days(first, last int32) Range { return Range{int64(first) * Day, int64(last+1) * Day} }

// Widen returns the whole units that p touches.
func (p Range) Widen(unit int64) Range { return Range{RoundDown(p.From, unit), RoundUp(p.To, unit)} }

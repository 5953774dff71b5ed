package analytics

import (
	"encoding/binary"

	"pipit/control/internal/analytics/period"
	"pipit/shared/wire"
)

// A stored summary is:
//
//	format
//	number of quarters; each: quarter, clicks, bots
//	each dimension: number of values; each: text, clicks
//	the visitors' sketch, in its library's versioned form
const summaryFormat = 1

// Encode trims the summary to what a rollup holds, and returns its stored form.
func (s *Summary) Encode() ([]byte, error) {
	s.Trim(MaxStoredValues, MaxStoredValues)
	dst := binary.AppendUvarint([]byte{summaryFormat}, uint64(len(s.Quarters)))
	for quarter, total := range s.Quarters {
		dst = binary.AppendUvarint(dst, uint64(quarter))
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(total.Clicks)), uint64(total.Bots))
	}
	for _, breakdown := range s.Breakdowns {
		dst = binary.AppendUvarint(dst, uint64(len(breakdown)))
		for value, clicks := range breakdown {
			dst = binary.AppendUvarint(wire.AppendText(dst, value), uint64(clicks))
		}
	}
	return s.Visitors.Flushed().AppendBinary(dst)
}

// MergeStored adds a stored summary. After an error s is of no use.
func (s *Summary) MergeStored(data []byte) error {
	r := wire.NewReader(data)
	r.Format(summaryFormat)
	for range r.Count() {
		quarter := r.Uvarint()
		if quarter >= period.EndOfTime/period.Quarter {
			r.Fail("quarter-hour out of range")
		}
		s.Quarters[int32(quarter)] = s.Quarters[int32(quarter)].Plus(Total{int64(r.Uvarint()), int64(r.Uvarint())})
	}
	for _, breakdown := range s.Breakdowns {
		for range r.Count() {
			value := string(r.Bytes())
			breakdown[value] += int64(r.Uvarint())
		}
	}
	if s.Visitors.mergeStored(r.Take(uint64(r.Len()))) != nil {
		r.Fail("bad sketch of visitors")
	}
	s.Trim(MaxHeldValues, MaxHeldValues/2)
	return r.Err()
}

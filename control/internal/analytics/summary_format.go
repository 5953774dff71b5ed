package analytics

import (
	"encoding/binary"

	"pipit/shared/wire"
)

// A stored summary is:
//
//	format
//	number of quarters; each: quarter, clicks, bots
//	each dimension: number of values; each: text, clicks
//	the visitors' sketch, in its library's versioned form
const summaryFormat = 1

// encode trims the summary to what a rollup holds, and returns its stored form.
func (s *summary) encode() ([]byte, error) {
	s.trim(maxStoredValues, maxStoredValues)
	dst := binary.AppendUvarint([]byte{summaryFormat}, uint64(len(s.quarters)))
	for quarter, total := range s.quarters {
		dst = binary.AppendUvarint(dst, uint64(quarter))
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(total.Clicks)), uint64(total.Bots))
	}
	for _, breakdown := range s.breakdowns {
		dst = binary.AppendUvarint(dst, uint64(len(breakdown)))
		for value, clicks := range breakdown {
			dst = binary.AppendUvarint(wire.AppendText(dst, value), uint64(clicks))
		}
	}
	return s.visitors.settled().AppendBinary(dst)
}

// absorb adds a stored summary. After an error s is of no use.
func (s *summary) absorb(data []byte) error {
	r := wire.NewReader(data)
	r.Format(summaryFormat)
	for range r.Count() {
		quarter := r.Uvarint()
		if quarter >= endOfTime/quarterMillis {
			r.Fail("quarter-hour out of range")
		}
		s.quarters[int32(quarter)] = s.quarters[int32(quarter)].plus(Total{int64(r.Uvarint()), int64(r.Uvarint())})
	}
	for _, breakdown := range s.breakdowns {
		for range r.Count() {
			value := string(r.Bytes())
			breakdown[value] += int64(r.Uvarint())
		}
	}
	if s.visitors.absorb(r.Take(uint64(r.Len()))) != nil {
		r.Fail("bad sketch of visitors")
	}
	s.trim(maxHeldValues, maxHeldValues/2)
	return r.Err()
}

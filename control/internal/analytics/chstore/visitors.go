package chstore

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/axiomhq/hyperloglog"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/clickhouse"
	"pipit/shared/wire"
)

// ClickHouse has sketches of its own, but those of Postgres could not be moved into
// them. So it holds ours, in two columns that it can merge:
//
//	sample      the keys of a sparse sketch, which count small numbers all but exactly
//	registers   a dense sketch: for each bucket of hashes, the most leading zeros
//
// A question turns both back into hashes, and gives those to a sketch.
const (
	// maxSample is in the schema too. No sketch with this many keys is still sparse, so it does not miss the rest.
	maxSample = 20_000
	// denseKey stands for the keys that a dense sketch has forgotten. No hash has it.
	denseKey = 0

	sparseShift = 64 - 25 // a key has the first 25 bits of a hash
	bucketShift = 64 - analytics.SketchPrecision
)

// hashOfKey returns a hash that has the key. An odd key also says where the next set bit is.
func hashOfKey(key uint32) uint64 {
	if key&1 == 0 {
		return uint64(key>>1) << sparseShift
	}
	return uint64(key>>7)<<sparseShift | 1<<sparseShift>>(key>>1&63)
}

type register struct {
	bucket uint16
	rank   uint8 // the position of the first set bit after the bucket's, from 1
}

func registerOf(hash uint64) register {
	rest := hash<<analytics.SketchPrecision | 1<<(analytics.SketchPrecision-1)
	return register{uint16(hash >> bucketShift), uint8(bits.LeadingZeros64(rest) + 1)}
}

func (r register) hash() uint64 { return uint64(r.bucket)<<bucketShift | 1<<bucketShift>>r.rank }

// writeVisitors adds sample and registers to a row.
func writeVisitors(v *analytics.Visitors, row *clickhouse.Rows) error {
	data, err := v.Flushed().MarshalBinary()
	if err != nil {
		return err
	}
	keys, registers, err := openSketch(data)
	if err != nil {
		return analytics.Unreadable("sketch of visitors", err)
	}
	row.Array(len(keys))
	for _, key := range keys {
		row.Int32(int32(key))
	}
	row.Array(len(registers))
	for _, r := range registers {
		row.Uint16(r.bucket)
	}
	row.Array(len(registers))
	for _, r := range registers {
		row.Uint8(r.rank)
	}
	return nil
}

// openSketch reads version 2 of the library's format, which is the only way to a sketch's contents.
func openSketch(data []byte) (keys []uint32, registers []register, err error) {
	r := wire.NewReader(data)
	r.Format(2)
	if sparse := r.Take(3); r.Err() != nil || sparse[2] == 0 {
		for bucket, rank := range r.Take(uint64(r.Uint32())) {
			if rank > 0 {
				registers = append(registers, register{uint16(bucket), rank})
			}
		}
		return []uint32{denseKey}, registers, r.Err()
	}
	for unsorted := r.Take(4 * uint64(r.Uint32())); len(unsorted) > 0; unsorted = unsorted[4:] {
		keys = append(keys, binary.BigEndian.Uint32(unsorted))
	}
	r.Take(12) // the sorted list's length, last key and size
	for key := uint32(0); r.Len() > 0 && r.Err() == nil; {
		key += r.Uvarint32()
		keys = append(keys, key)
	}
	for _, key := range keys {
		registers = append(registers, registerOf(hashOfKey(key)))
	}
	return keys, registers, r.Err()
}

// readVisitors adds to v the visitors of some rollups and of some single clicks, each given as a condition.
func (s *Store) readVisitors(ctx context.Context, rollups, singles string, v *analytics.Visitors) error {
	const isKey, isRegister, isHash = 0, 1, 2
	var parts []string
	if rollups != "" {
		parts = append(parts,
			fmt.Sprintf(`SELECT DISTINCT %d, toUInt64(arrayJoin(sample)) FROM visitors WHERE %s LIMIT %d`,
				isKey, rollups, maxSample),
			fmt.Sprintf(`SELECT %d, toUInt64(bucket * 256 + max(rank)) FROM visitors
				ARRAY JOIN registers.1 AS bucket, registers.2 AS rank WHERE %s GROUP BY bucket`, isRegister, rollups))
	}
	if singles != "" {
		// The lowest hash of a bucket has the most leading zeros.
		parts = append(parts,
			fmt.Sprintf(`SELECT DISTINCT %d, visitor FROM clicks WHERE %s AND NOT bot LIMIT %d`,
				isHash, singles, maxSample),
			fmt.Sprintf(`SELECT %d, min(visitor) FROM clicks WHERE %s AND NOT bot
				GROUP BY toUInt16(bitShiftRight(visitor, %d))`, isHash, singles, bucketShift))
	}
	var registers []register
	var keys int
	var dense bool
	err := s.query(ctx, unionAll(parts), func(row *clickhouse.Row) {
		switch kind, n := row.Uint8(), uint64(row.Int64()); {
		case kind == isHash:
			v.Add(n)
		case kind == isRegister:
			registers = append(registers, register{uint16(n >> 8), uint8(n)})
		case n == denseKey:
			dense = true
		default:
			keys++
			v.Add(hashOfKey(uint32(n)))
		}
	})
	// A whole sample says all that the registers do, and their hashes would pass for more visitors in a sparse sketch.
	if err != nil || !dense && keys < maxSample {
		return err
	}
	all, _ := hyperloglog.NewSketch(analytics.SketchPrecision, false) // fails only for a precision out of range
	for _, r := range registers {
		all.InsertHash(r.hash())
	}
	return v.Merge(&analytics.Visitors{Sketch: all})
}

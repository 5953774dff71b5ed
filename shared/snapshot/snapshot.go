// Package snapshot holds what an edge needs to join the change feed midway:
// which codes exist, and when each slot of keys last changed.
package snapshot

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"pipit/shared/wire"
)

// Slots is the number of change stamps.
const Slots = 1 << 20

// Slot returns the stamp that covers a key's hash.
func Slot(hash uint64) uint32 { return uint32(hash % Slots) }

// Snapshot sums up the feed as far as Cursor.
type Snapshot struct {
	Cursor wire.Cursor
	// Floor is where Changed starts: of earlier changes nothing is known.
	Floor int64
	// Changed holds, for each slot, the position of its last edit.
	Changed []int64
	Filter  *Filter
}

// New returns a snapshot that knows of no change before the cursor.
func New(at wire.Cursor, filter *Filter) *Snapshot {
	return &Snapshot{Cursor: at, Floor: at.Position, Changed: make([]int64, Slots), Filter: filter}
}

// Apply moves the snapshot on by the next event.
func (s *Snapshot) Apply(e *wire.Event) error {
	if !e.Follows(s.Cursor) {
		return fmt.Errorf("event %d does not follow the snapshot at %d", e.Cursor.Position, s.Cursor.Position)
	}
	changes, err := e.Changes()
	if err != nil {
		return err
	}
	for _, c := range changes.Links {
		if hash := c.Key.Hash(); c.Version == 1 {
			s.Filter.Add(hash)
		} else {
			s.Changed[Slot(hash)] = e.Cursor.Position
		}
	}
	s.Cursor = e.Cursor
	return nil
}

// The stream is a run of sections, each a length, a CRC-32C and a body: the
// header, the stamps as varints, then the words of each of the filter's shards.
const (
	magic       = "PIPS"
	format      = 1
	headerSize  = len(magic) + 1 + 32 + 3*8
	maxCapacity = 1 << 36
)

// Encode streams the snapshot, holding one shard's bytes at a time. The filter may be in use.
func (s *Snapshot) Encode(w io.Writer) error {
	b := s.Cursor.Append(append([]byte(magic), format))
	for _, v := range [...]int64{s.Floor, s.Filter.capacity, s.Filter.count.Load()} {
		b = binary.BigEndian.AppendUint64(b, uint64(v))
	}
	if err := writeSection(w, b); err != nil {
		return err
	}
	b = appendStamps(make([]byte, 0, Slots), s.Changed)
	if err := writeSection(w, b); err != nil {
		return err
	}
	for i := range s.Filter.shards {
		b = s.Filter.appendShard(b[:0], i)
		if err := writeSection(w, b); err != nil {
			return err
		}
	}
	return nil
}

// The stamps have one owner, and the race detector would spend most of an edge's start on these two loops.

//go:norace
func appendStamps(b []byte, stamps []int64) []byte {
	for _, position := range stamps {
		b = binary.AppendUvarint(b, uint64(position))
	}
	return b
}

//go:norace
func readStamps(b []byte, stamps []int64) (ok bool) {
	for i := range stamps {
		position, n := binary.Uvarint(b)
		if n <= 0 {
			return false
		}
		if position != 0 { // most are 0, and memory that is never written takes no room
			stamps[i] = int64(position)
		}
		b = b[n:]
	}
	return true
}

func writeSection(w io.Writer, body []byte) error {
	header := binary.BigEndian.AppendUint32(nil, uint32(len(body)))
	if _, err := w.Write(binary.BigEndian.AppendUint32(header, crc32.Checksum(body, wire.CRC))); err != nil {
		return err
	}
	_, err := w.Write(body)
	return err
}

// Decode reads what Encode wrote. A damaged filter would refuse real links, so
// any fault fails the whole snapshot.
func Decode(stream io.Reader) (*Snapshot, error) { return DecodeInPlaceOf(nil, stream) }

// DecodeInPlaceOf is Decode that frees a large old filter, if given one, shard by shard as the new one arrives.
// The old one stays safe to use, also after a failure, but refuses fewer hashes, and at last none.
func DecodeInPlaceOf(old *Filter, stream io.Reader) (*Snapshot, error) {
	in := sections{stream: bufio.NewReader(stream)}
	r := wire.NewReader(in.next(headerSize))
	if string(r.Take(uint64(len(magic)))) != magic {
		r.Fail("not a snapshot")
	}
	r.Format(format)
	s := New(r.Cursor(), nil)
	s.Floor = int64(r.Uint64())
	capacity, count := int64(r.Uint64()), int64(r.Uint64())
	if capacity < 1 || capacity > maxCapacity {
		r.Fail("filter capacity")
	}
	if r.Err() == nil && !readStamps(in.next(Slots*binary.MaxVarintLen64), s.Changed) {
		r.Fail("bad number")
	}
	size := 8 * shardWords(capacity)
	for i := 0; i < filterShards && r.Err() == nil; i++ {
		body := in.next(size)
		if len(body) != size {
			r.Fail("filter shard")
			break
		}
		if i == 0 { // only now, so that a header alone cannot ask for gigabytes
			s.Filter = NewFilter(capacity)
			s.Filter.count.Store(count)
		}
		if old != nil {
			old.release(i)
		}
		s.Filter.readShard(body, i)
	}
	if errors.Is(in.err, io.EOF) || errors.Is(in.err, io.ErrUnexpectedEOF) {
		in.err = fmt.Errorf("%w: cut short", wire.ErrDamaged)
	}
	if in.err != nil {
		return nil, fmt.Errorf("read snapshot: %w", in.err)
	}
	if r.Err() != nil {
		return nil, fmt.Errorf("read snapshot: %w", r.Err())
	}
	return s, nil
}

type sections struct {
	stream io.Reader
	buf    []byte
	err    error
}

// next returns a checked section of at most limit bytes, valid until the next call.
func (s *sections) next(limit int) []byte {
	var header [8]byte
	_, s.err = io.ReadFull(s.stream, header[:])
	if s.err != nil {
		return nil
	}
	size := int(binary.BigEndian.Uint32(header[:]))
	if size > limit {
		s.err = fmt.Errorf("%w: section too long", wire.ErrDamaged)
		return nil
	}
	if cap(s.buf) < size {
		s.buf = make([]byte, size)
	}
	body := s.buf[:size]
	_, s.err = io.ReadFull(s.stream, body)
	if s.err != nil {
		return nil
	}
	if crc32.Checksum(body, wire.CRC) != binary.BigEndian.Uint32(header[4:]) {
		s.err = fmt.Errorf("%w: wrong checksum", wire.ErrDamaged)
		return nil
	}
	return body
}

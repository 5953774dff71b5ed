// Package wire holds the versioned encodings that edges, control, Redis and the
// click spool exchange. Integers are big-endian or unsigned varints, and text is
// prefixed with its length.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"pipit/shared/linkkey"
)

// ErrDamaged is the cause of every failure to decode a known format.
var ErrDamaged = errors.New("damaged data")

// ErrFormat means that the data has a format version that this build does not know.
var ErrFormat = errors.New("unknown format version")

// CRC is the table of every checksum that Pipit stores.
var CRC = crc32.MakeTable(crc32.Castagnoli)

// Reader decodes a buffer. After the first fault every read gives zero, so a
// caller checks Err once at the end.
type Reader struct {
	rest []byte
	err  error
}

// NewReader reads b without copying it.
func NewReader(b []byte) *Reader { return &Reader{rest: b} }

// Err returns the first fault.
func (r *Reader) Err() error { return r.err }

// Len returns the number of unread bytes.
func (r *Reader) Len() int { return len(r.rest) }

// Fail records a fault that the caller found in well-formed bytes.
func (r *Reader) Fail(what string) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %s", ErrDamaged, what)
	}
	r.rest = nil
}

// Format reads a format version, which must be the given one.
func (r *Reader) Format(known byte) {
	if got := r.Byte(); r.err == nil && got != known {
		r.err, r.rest = fmt.Errorf("%w %d", ErrFormat, got), nil
	}
}

// Take returns the next n bytes, or nil.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.Fail("cut short")
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Take(1); b != nil {
		return b[0]
	}
	return 0
}

// Uint32 reads four bytes.
func (r *Reader) Uint32() uint32 {
	if b := r.Take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

// Uint64 reads eight bytes.
func (r *Reader) Uint64() uint64 {
	if b := r.Take(8); b != nil {
		return binary.BigEndian.Uint64(b)
	}
	return 0
}

// Uvarint reads an unsigned varint.
func (r *Reader) Uvarint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.Fail("bad number")
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// Uvarint32 reads an unsigned varint that must fit in 32 bits.
func (r *Reader) Uvarint32() uint32 {
	v := r.Uvarint()
	if v > math.MaxUint32 {
		r.Fail("number too large")
		return 0
	}
	return uint32(v)
}

// Count reads a number of items that follow. Each takes a byte at least, so
// the count is safe to allocate for.
func (r *Reader) Count() int {
	n := r.Uvarint()
	if n > uint64(len(r.rest)) {
		r.Fail("count beyond the end")
		return 0
	}
	return int(n)
}

// Bytes reads what AppendText wrote, without copying it.
func (r *Reader) Bytes() []byte { return r.Take(r.Uvarint()) }

// Key reads what AppendKey wrote.
func (r *Reader) Key() linkkey.Key {
	return linkkey.Key{Domain: r.Uvarint32(), Code: string(r.Bytes())}
}

// AppendText appends text after its length.
func AppendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// AppendKey appends a link's key.
func AppendKey(dst []byte, k linkkey.Key) []byte {
	return AppendText(binary.AppendUvarint(dst, uint64(k.Domain)), k.Code)
}

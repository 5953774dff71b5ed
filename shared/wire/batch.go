package wire

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"pipit/shared/linkkey"
)

const (
	batchMagic  = "PIPC"
	batchFormat = 1
	// BatchHeaderSize covers a batch's magic, format, length and checksum.
	BatchHeaderSize = len(batchMagic) + 1 + 4 + 4
	// MaxClicksBody is the most bytes of batches in one request.
	MaxClicksBody = 32 << 20
	// ClicksRequestBytes is where an edge stops adding batches to a request.
	ClicksRequestBytes = 4 << 20
	// ShipEvery is the pause between an edge's requests. A larger request costs control less for each click.
	ShipEvery = 500 * time.Millisecond
)

// BatchID names a batch for ever. Stream is random for each run of an edge, and
// Seq counts from 0, so control can remember what it has applied as a few ranges.
type BatchID struct {
	Stream int64
	Seq    int64
}

// Misses counts the 404s of one domain.
type Misses struct {
	Domain uint32
	Count  uint64
}

// GoneVisits counts the 410s of one link.
type GoneVisits struct {
	Link  linkkey.Key
	Count uint64
}

// Batch is the unit that is spooled, sent and applied once.
type Batch struct {
	ID        BatchID
	UnixMilli int64 // when it was sealed, which dates its misses and its 410s
	Misses    []Misses
	Gone      []GoneVisits
	Clicks    int
	chunks    [][]byte
}

// Add puts a chunk in the batch. The chunk must not change until the batch is encoded.
func (b *Batch) Add(c *ClickChunk) {
	if c.count > 0 {
		b.chunks = append(b.chunks, c.buf)
		b.Clicks += c.count
	}
}

// Append appends the sealed batch, checksum included.
func (b *Batch) Append(dst []byte) []byte {
	dst = append(append(dst, batchMagic...), batchFormat, 0, 0, 0, 0, 0, 0, 0, 0)
	body := len(dst)
	for _, v := range [...]int64{b.ID.Stream, b.ID.Seq, b.UnixMilli} {
		dst = binary.BigEndian.AppendUint64(dst, uint64(v))
	}
	dst = binary.AppendUvarint(dst, uint64(b.Clicks))
	dst = binary.AppendUvarint(dst, uint64(len(b.Misses)))
	for _, m := range b.Misses {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(m.Domain)), m.Count)
	}
	dst = binary.AppendUvarint(dst, uint64(len(b.chunks)))
	for _, chunk := range b.chunks {
		dst = AppendText(dst, chunk)
	}
	// The 410s fill the rest of the body, so a reader that does not know of them still counts the clicks right.
	for _, g := range b.Gone {
		dst = binary.AppendUvarint(AppendKey(dst, g.Link), g.Count)
	}
	binary.BigEndian.PutUint32(dst[body-8:], uint32(len(dst)-body))
	binary.BigEndian.PutUint32(dst[body-4:], crc32.Checksum(dst[body:], CRC))
	return dst
}

// DecodeBatches reads batches that stand one after another. They point into data.
func DecodeBatches(data []byte) ([]Batch, error) {
	var batches []Batch
	for outer := NewReader(data); outer.Len() > 0; {
		if string(outer.Take(uint64(len(batchMagic)))) != batchMagic {
			outer.Fail("not a click batch")
		}
		outer.Format(batchFormat)
		size, sum := outer.Uint32(), outer.Uint32()
		body := outer.Take(uint64(size))
		if err := outer.Err(); err != nil {
			return nil, err
		}
		if crc32.Checksum(body, CRC) != sum {
			return nil, fmt.Errorf("%w: wrong checksum", ErrDamaged)
		}
		r := NewReader(body)
		b := Batch{ID: BatchID{int64(r.Uint64()), int64(r.Uint64())}, UnixMilli: int64(r.Uint64()), Clicks: r.Count()}
		for range r.Count() {
			b.Misses = append(b.Misses, Misses{r.Uvarint32(), r.Uvarint()})
		}
		for range r.Count() {
			b.chunks = append(b.chunks, r.Bytes())
		}
		for r.Len() > 0 {
			b.Gone = append(b.Gone, GoneVisits{r.Key(), r.Uvarint()})
		}
		if err := r.Err(); err != nil {
			return nil, err
		}
		batches = append(batches, b)
	}
	return batches, nil
}

// Each visits the batch's clicks. A click is valid during the call only.
func (b *Batch) Each(visit func(*Click)) error {
	for _, chunk := range b.chunks {
		if err := eachClick(chunk, visit); err != nil {
			return err
		}
	}
	return nil
}

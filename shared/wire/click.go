package wire

import (
	"encoding/binary"
	"net/netip"

	"github.com/cespare/xxhash/v2"
)

// ClickFlags are what the edge saw of a visit besides its headers.
type ClickFlags byte

// The flags of a click.
const (
	ClickHead     ClickFlags = 1 << iota // a HEAD request
	ClickPrefetch                        // the browser said that nobody has clicked yet
	ClickQR                              // came from one of our QR codes
	clickIPv6
	ClickNoMetadata   // sent over HTTPS without fetch metadata, which no proxy can have removed
	ClickSubmitted    // a POST, as from the confirm or password page
	ClickProxyAddress // Addr is a proxy's, which did not name the visitor or is not trusted to
)

// MaxClickText is where the edge cuts each header that it records.
const MaxClickText = 512

// Click is one answered visit. The texts are a visitor's bytes, so they can be anything.
type Click struct {
	UnixMilli int64
	Flags     ClickFlags
	Addr      netip.Addr
	Domain    uint32
	Code      []byte
	UserAgent []byte
	Language  []byte // Accept-Language
	Referrer  []byte
	Source    []byte // utm_source, still percent-encoded
	Country   []byte // from a trusted proxy or the edge's own database
	Rule      []byte // the rule or variant that served it
}

// ClickChunk encodes a run of clicks. A header that repeats is written as a
// reference to its first occurrence, which shrinks a click from about 250 bytes to 40.
// It is not safe for concurrent use.
type ClickChunk struct {
	buf   []byte
	count int
	last  int64
	seen  [4096]struct{ tag, offset uint32 }
}

// Len returns the number of encoded bytes.
func (c *ClickChunk) Len() int { return len(c.buf) }

// Count returns the number of clicks.
func (c *ClickChunk) Count() int { return c.count }

// Reset empties the chunk and keeps its memory.
func (c *ClickChunk) Reset() { *c = ClickChunk{buf: c.buf[:0]} }

// Add copies a click into the chunk.
func (c *ClickChunk) Add(click *Click) {
	b := binary.AppendVarint(c.buf, click.UnixMilli-c.last)
	if click.Addr.Is4() {
		ip := click.Addr.As4()
		b = append(append(b, byte(click.Flags)), ip[:]...)
	} else {
		ip := click.Addr.As16()
		b = append(append(b, byte(click.Flags|clickIPv6)), ip[:]...)
	}
	b = AppendText(binary.AppendUvarint(b, uint64(click.Domain)), click.Code)
	b = c.appendShared(b, click.UserAgent)
	b = c.appendShared(b, click.Language)
	b = c.appendShared(b, click.Referrer)
	b = c.appendShared(b, click.Source)
	b = c.appendShared(b, click.Country)
	c.buf = c.appendShared(b, click.Rule)
	c.last = click.UnixMilli
	c.count++
}

// appendShared writes twice the length, plus one if an offset follows in place of the text.
func (c *ClickChunk) appendShared(b, text []byte) []byte {
	text = text[:min(len(text), MaxClickText)]
	size := uint64(len(text))
	if size < 8 {
		return append(append(b, byte(2*size)), text...)
	}
	hash := xxhash.Sum64(text)
	seen := &c.seen[hash%uint64(len(c.seen))]
	at := uint64(seen.offset)
	if seen.tag == uint32(hash>>32) && at+size <= uint64(len(b)) && string(b[at:at+size]) == string(text) {
		return binary.AppendUvarint(binary.AppendUvarint(b, 2*size+1), at)
	}
	b = binary.AppendUvarint(b, 2*size)
	seen.tag, seen.offset = uint32(hash>>32), uint32(len(b))
	return append(b, text...)
}

// eachClick decodes a chunk. The click and its texts are valid during the call only.
func eachClick(chunk []byte, visit func(*Click)) error {
	r := NewReader(chunk)
	shared := func() []byte {
		n := r.Uvarint()
		size := n / 2
		if size > MaxClickText {
			r.Fail("text too long")
			return nil
		}
		if n%2 == 0 {
			return r.Take(size)
		}
		at := uint64(r.Uvarint32())
		if at+size > uint64(len(chunk)) {
			r.Fail("reference beyond the end")
			return nil
		}
		return chunk[at : at+size]
	}
	var c Click
	for r.Len() > 0 {
		zigzag := r.Uvarint()
		c.UnixMilli += int64(zigzag>>1) ^ -int64(zigzag&1)
		flags, size := ClickFlags(r.Byte()), uint64(4)
		if flags&clickIPv6 != 0 {
			size = 16
		}
		c.Flags = flags &^ clickIPv6
		c.Addr, _ = netip.AddrFromSlice(r.Take(size))
		c.Domain, c.Code = r.Uvarint32(), r.Bytes()
		c.UserAgent, c.Language, c.Referrer = shared(), shared(), shared()
		c.Source, c.Country, c.Rule = shared(), shared(), shared()
		if r.Err() == nil {
			visit(&c)
		}
	}
	return r.Err()
}

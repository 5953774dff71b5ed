package wire

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"pipit/shared/linkkey"
)

const changesFormat = 1

// MaxChanges is the most links that one event names.
const MaxChanges = 2000

// Cursor is a place in the change feed. Whoever holds one is a witness that the
// database once reached it, and can show a database that has lost commits.
type Cursor struct {
	Epoch    int64
	Position int64
	Hash     int64 // chains every event up to Position
	Issued   int64 // the highest code ID that had been leased by then
}

// Append appends the cursor's 32 bytes.
func (c Cursor) Append(dst []byte) []byte {
	for _, v := range [...]int64{c.Epoch, c.Position, c.Hash, c.Issued} {
		dst = binary.BigEndian.AppendUint64(dst, uint64(v))
	}
	return dst
}

// Cursor reads what Cursor.Append wrote.
func (r *Reader) Cursor() Cursor {
	return Cursor{int64(r.Uint64()), int64(r.Uint64()), int64(r.Uint64()), int64(r.Uint64())}
}

// Stamp returns the stamp of a value read at the cursor.
func (c Cursor) Stamp() Stamp { return Stamp{c.Epoch, c.Position} }

func (c Cursor) String() string { return "1-" + hex.EncodeToString(c.Append(nil)) }

// MarshalText gives the form used in URLs, JSON and Redis.
func (c Cursor) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (c *Cursor) UnmarshalText(text []byte) error {
	digits, known := strings.CutPrefix(string(text), "1-")
	b, err := hex.DecodeString(digits)
	if !known || err != nil || len(b) != 32 {
		return fmt.Errorf("%w: cursor", ErrDamaged)
	}
	*c = NewReader(b).Cursor()
	return nil
}

// Change says that a link's row reached a version. Version 1 is its creation.
type Change struct {
	Key     linkkey.Key
	Version uint32
}

// Changes is what one transaction did.
type Changes struct {
	Links   []Change
	Domains []Domain
}

// Append appends the encoded changes.
func (c *Changes) Append(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, changesFormat), uint64(len(c.Links)))
	for _, l := range c.Links {
		dst = binary.AppendUvarint(AppendKey(dst, l.Key), uint64(l.Version))
	}
	dst = binary.AppendUvarint(dst, uint64(len(c.Domains)))
	for i := range c.Domains {
		dst = AppendText(dst, mustJSON(&c.Domains[i]))
	}
	return dst
}

// Event is one entry of the feed. Its changes stay encoded until they are needed.
type Event struct {
	Cursor   Cursor // the feed's head once this event was appended
	Previous int64  // the hash of the event before
	Payload  []byte // Changes
}

// Follows reports whether e is the very next event after c.
func (e *Event) Follows(c Cursor) bool {
	return e.Cursor.Epoch == c.Epoch && e.Cursor.Position == c.Position+1 && e.Previous == c.Hash
}

// Changes decodes the payload.
func (e *Event) Changes() (Changes, error) {
	r := NewReader(e.Payload)
	r.Format(changesFormat)
	c := Changes{Links: make([]Change, r.Count())}
	for i := range c.Links {
		c.Links[i] = Change{r.Key(), r.Uvarint32()}
	}
	for range r.Count() {
		var d Domain
		if json.Unmarshal(r.Bytes(), &d) != nil {
			r.Fail("domain")
			break
		}
		c.Domains = append(c.Domains, d)
	}
	return c, r.Err()
}

package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// maxFrame is far above the largest event, and keeps a damaged length from allocating much.
const maxFrame = 64 << 20

const (
	eventFrame = 'E'
	headFrame  = 'H'
	resetFrame = 'R'
	keyFrame   = 'K'
)

// Reset tells a follower that the feed cannot go on from its cursor, and where to start anew.
type Reset struct {
	Cursor  Cursor   `json:"cursor"`
	Domains []Domain `json:"domains"` // at least as new as Cursor
	// Installation names the keys in Redis. The first release sends none.
	Installation int64 `json:"installation,omitempty"`
}

// Frame is one message of the feed's stream. One field is set.
type Frame struct {
	Event *Event
	// Head says that everything up to this cursor was sent. The first one in an
	// answer was read on the primary after the request arrived; later ones are heartbeats.
	Head  *Cursor
	Reset *Reset
	// ClickKey signs click IDs. It comes before all others, and only to a follower that asks with QueryClickKey.
	ClickKey []byte
}

// QueryClickKey asks PathFeed for the key of click IDs. The first release ignores it.
const QueryClickKey = "click_key=1"

// Append appends the frame: its kind, four bytes of length, and its body.
func (f Frame) Append(dst []byte) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0, 0)
	switch {
	case f.Event != nil:
		dst[start] = eventFrame
		dst = binary.BigEndian.AppendUint64(f.Event.Cursor.Append(dst), uint64(f.Event.Previous))
		dst = append(dst, f.Event.Payload...)
	case f.Head != nil:
		dst[start] = headFrame
		dst = f.Head.Append(dst)
	case f.ClickKey != nil:
		dst[start] = keyFrame
		dst = append(dst, f.ClickKey...)
	default:
		dst[start] = resetFrame
		dst = append(dst, mustJSON(f.Reset)...)
	}
	binary.BigEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-5))
	return dst
}

// ReadFrame reads the next frame, or returns io.EOF where the stream ends between two.
func ReadFrame(stream io.Reader) (Frame, error) {
	var header [5]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return Frame{}, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > maxFrame {
		return Frame{}, fmt.Errorf("%w: a frame of %d bytes", ErrDamaged, size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(stream, body); err != nil {
		//nolint:errorlint // must not look like a clean io.EOF
		return Frame{}, fmt.Errorf("%w: a frame is cut short: %v", ErrDamaged, err)
	}
	var f Frame
	r := NewReader(body)
	switch header[0] {
	case eventFrame:
		f.Event = &Event{Cursor: r.Cursor(), Previous: int64(r.Uint64())}
		f.Event.Payload = r.rest
	case headFrame:
		f.Head = new(r.Cursor())
	case keyFrame:
		f.ClickKey = body
	case resetFrame:
		f.Reset = new(Reset)
		if json.Unmarshal(body, f.Reset) != nil {
			r.Fail("reset frame")
		}
	default:
		r.Fail("frame kind")
	}
	return f, r.Err()
}

package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"pipit/shared/linkkey"
)

func decodeLink(b []byte) error    { _, err := DecodeLink(b); return err }
func decodeLinks(b []byte) error   { _, err := DecodeLinks(b); return err }
func decodeKeys(b []byte) error    { _, err := DecodeKeys(b); return err }
func decodeChanges(b []byte) error { _, err := (&Event{Payload: b}).Changes(); return err }
func decodeBatches(b []byte) error { _, err := DecodeBatches(b); return err }
func decodeFrame(b []byte) error   { _, err := ReadFrame(bytes.NewReader(b)); return err }
func decodeChunk(b []byte) error   { return eachClick(b, func(*Click) {}) }

var versioned = map[string]struct {
	valid    []byte
	formatAt int
	decode   func([]byte) error
}{
	"link":    {richLink.Append(nil), 0, decodeLink},
	"links":   {AppendLinks(nil, []Link{plainLink, richLink}), 0, decodeLinks},
	"keys":    {AppendKeys(nil, []linkkey.Key{exampleKey, exampleKey}), 0, decodeKeys},
	"changes": {exampleChanges.Append(nil), 0, decodeChanges},
	"batch":   {exampleBatch(), len(batchMagic), decodeBatches},
}

func with(b []byte, at int, value byte) []byte {
	b = slices.Clone(b)
	b[at] = value
	return b
}

func wantDamaged(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v, want ErrDamaged", err)
	}
}

func TestDataCutShortIsDamaged(t *testing.T) {
	for name, f := range versioned {
		for n := 1; n < len(f.valid); n++ {
			if err := f.decode(f.valid[:n]); !errors.Is(err, ErrDamaged) {
				t.Errorf("%s cut to %d bytes: %v", name, n, err)
			}
		}
	}
}

func TestANewerFormatIsNotMistakenForDamage(t *testing.T) {
	for name, f := range versioned {
		if err := f.decode(with(f.valid, f.formatAt, 2)); !errors.Is(err, ErrFormat) || errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEveryFlippedBitOfABatchIsNoticed(t *testing.T) {
	valid := exampleBatch()
	for bit := range 8 * len(valid) {
		if decodeBatches(with(valid, bit/8, valid[bit/8]^1<<(bit%8))) == nil {
			t.Errorf("bit %d went unnoticed", bit)
		}
	}
}

func TestRubbishAfterABatchIsDamaged(t *testing.T) {
	wantDamaged(t, decodeBatches(append(exampleBatch(), make([]byte, 64)...)))
}

func TestACountBeyondTheEndIsDamaged(t *testing.T) {
	huge := binary.AppendUvarint([]byte{1}, 1<<60)
	wantDamaged(t, decodeKeys(huge))
	wantDamaged(t, decodeLinks(huge))
	wantDamaged(t, decodeChanges(huge))
}

func TestANumberTooLargeIsDamaged(t *testing.T) {
	wantDamaged(t, decodeKeys(append(binary.AppendUvarint([]byte{1, 1}, 1<<32), 0)))
	wantDamaged(t, decodeKeys(append([]byte{1}, bytes.Repeat([]byte{0xff}, 11)...)))
}

func TestAnUnknownLinkStateIsDamaged(t *testing.T) {
	wantDamaged(t, decodeLink(with(plainLink.Append(nil), LinkHeaderSize, byte(Blocked+1))))
}

func TestBrokenJSONIsDamaged(t *testing.T) {
	unclosed := func(b []byte) []byte { return with(b, len(b)-1, ',') }
	wantDamaged(t, decodeLink(unclosed(richLink.Append(nil))))
	wantDamaged(t, decodeChanges(unclosed(exampleChanges.Append(nil))))
	wantDamaged(t, decodeFrame(unclosed(exampleFrames[2].Append(nil))))
}

func TestAFrameCutShortIsNotACleanEnd(t *testing.T) {
	for _, frame := range exampleFrames {
		valid := frame.Append(nil)
		for n := 1; n < len(valid); n++ {
			if err := decodeFrame(valid[:n]); err == nil || errors.Is(err, io.EOF) {
				t.Errorf("frame %c cut to %d bytes: %v", valid[0], n, err)
			}
		}
	}
}

func TestAFrameOfUnknownKindIsDamaged(t *testing.T) {
	wantDamaged(t, decodeFrame(with(exampleFrames[1].Append(nil), 0, '?')))
}

func TestAFrameOfAbsurdSizeIsDamaged(t *testing.T) {
	wantDamaged(t, decodeFrame([]byte("E\xff\xff\xff\xff")))
}

func TestAFrameTooSmallForItsCursorIsDamaged(t *testing.T) {
	wantDamaged(t, decodeFrame([]byte("H\x00\x00\x00\x01x")))
}

func TestAClickTextOutOfBoundsIsDamaged(t *testing.T) {
	start := []byte{0, 0, 192, 0, 2, 1, 1, 0}
	wantDamaged(t, decodeChunk(slices.Concat(start, []byte{2*8 + 1, 100, 0, 0, 0, 0, 0})))
	wantDamaged(t, decodeChunk(slices.Concat(start, binary.AppendUvarint(nil, 2*(MaxClickText+1)), make([]byte, MaxClickText+6))))
}

// A cursor that is misread would be taken for proof of lost commits.
func TestAMalformedCursorIsDamaged(t *testing.T) {
	valid := exampleCursor.String()
	for _, text := range []string{"", "1-", valid[:len(valid)-2], valid[:len(valid)-1], valid + "00", valid + " x", "2" + valid[1:], valid[2:]} {
		if err := new(Cursor).UnmarshalText([]byte(text)); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

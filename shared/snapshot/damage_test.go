package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"pipit/shared/wire"
)

// The example's sections, in order.
const (
	headerSection = iota
	stampsSection
	firstShard
)

func split(stream []byte) (bodies [][]byte) {
	for len(stream) > 0 {
		end := 8 + binary.BigEndian.Uint32(stream)
		bodies, stream = append(bodies, stream[8:end]), stream[end:]
	}
	return bodies
}

// resealed returns the example with one section changed and its checksum right.
func resealed(section int, change func([]byte) []byte) []byte {
	var out bytes.Buffer
	for i, body := range split(example()) {
		if i == section {
			body = change(slices.Clone(body))
		}
		_ = writeSection(&out, body) // a buffer does not fail
	}
	return out.Bytes()
}

func refuse(t *testing.T, stream []byte, want error) {
	t.Helper()
	if s, err := Decode(bytes.NewReader(stream)); s != nil || !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestAStreamCutShortIsDamaged(t *testing.T) {
	whole := len(example())
	for _, n := range []int{0, 3, 8, 8 + headerSize, 1000, whole - 16, whole - 1} {
		refuse(t, example()[:n], wire.ErrDamaged)
	}
}

func TestAFlippedBitInAnySectionIsDamaged(t *testing.T) {
	for _, at := range []int{5, 20, 1000, len(example()) - 1} {
		stream := slices.Clone(example())
		stream[at] ^= 1
		refuse(t, stream, wire.ErrDamaged)
	}
}

func TestASectionOfAbsurdSizeIsDamaged(t *testing.T) {
	refuse(t, []byte("\xff\xff\xff\xff\x00\x00\x00\x00"), wire.ErrDamaged)
}

func TestAnotherKindOfFileIsDamaged(t *testing.T) {
	refuse(t, resealed(headerSection, func(b []byte) []byte { b[0] = 'X'; return b }), wire.ErrDamaged)
}

func TestANewerFormatIsNotMistakenForDamage(t *testing.T) {
	refuse(t, resealed(headerSection, func(b []byte) []byte { b[len(magic)]++; return b }), wire.ErrFormat)
}

func TestAWrongCapacityIsDamaged(t *testing.T) {
	for _, capacity := range []uint64{0, 1 << 63, maxCapacity + 1, 1_000_000} {
		refuse(t, resealed(headerSection, func(b []byte) []byte {
			binary.BigEndian.PutUint64(b[headerSize-16:], capacity)
			return b
		}), wire.ErrDamaged)
	}
}

func TestTooFewStampsAreDamaged(t *testing.T) {
	refuse(t, resealed(stampsSection, func(b []byte) []byte { return b[1:] }), wire.ErrDamaged)
}

func TestAShardOfTheWrongSizeIsDamaged(t *testing.T) {
	refuse(t, resealed(firstShard, func([]byte) []byte { return nil }), wire.ErrDamaged)
	refuse(t, resealed(firstShard, func(b []byte) []byte { return append(b, b...) }), wire.ErrDamaged)
}

func TestAFailedReadIsNotMistakenForDamage(t *testing.T) {
	failure := errors.New("connection reset")
	_, err := Decode(io.MultiReader(bytes.NewReader(example()[:1000]), iotest.ErrReader(failure)))
	if !errors.Is(err, failure) || errors.Is(err, wire.ErrDamaged) {
		t.Fatal(err)
	}
}

// FuzzDecode tries its input as a whole stream, and in place of a section's
// start with the checksum right, since no search would guess a checksum.
func FuzzDecode(f *testing.F) {
	f.Add(split(example())[headerSection], uint8(headerSection))
	f.Add([]byte{0x80, 1}, uint8(stampsSection))
	f.Add([]byte{0xff}, uint8(firstShard))
	f.Fuzz(func(t *testing.T, data []byte, section uint8) {
		for _, stream := range [][]byte{data, resealed(int(section), func(b []byte) []byte { return append(slices.Clone(data), b[min(len(b), len(data)):]...) })} {
			s, err := Decode(bytes.NewReader(stream))
			if err != nil {
				if !errors.Is(err, wire.ErrDamaged) && !errors.Is(err, wire.ErrFormat) {
					t.Fatalf("an error of no known kind: %v", err)
				}
				continue
			}
			if s.Filter.Add(edited.Hash()); !s.Filter.MayHave(edited.Hash()) || len(s.Changed) != Slots {
				t.Fatal("an accepted snapshot is not usable")
			}
		}
	})
}

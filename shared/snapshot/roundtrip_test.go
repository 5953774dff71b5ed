package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"testing"

	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

var (
	start           = wire.Cursor{Epoch: 1, Position: 200, Hash: 3, Issued: 4}
	created, edited = linkkey.Key{Domain: 1, Code: "new"}, linkkey.Key{Domain: 1, Code: "old"}
	nextEvent       = wire.Event{
		Cursor:   wire.Cursor{Epoch: 1, Position: 201, Hash: 5, Issued: 6},
		Previous: 3,
		Payload:  (&wire.Changes{Links: []wire.Change{{Key: created, Version: 1}, {Key: edited, Version: 2}}}).Append(nil),
	}
)

// example is the encoded snapshot of start and nextEvent.
var example = sync.OnceValue(func() []byte {
	s := New(start, NewFilter(1000))
	var out bytes.Buffer
	if err := s.Apply(&nextEvent); err != nil {
		panic(err)
	}
	if err := s.Encode(&out); err != nil {
		panic(err)
	}
	return out.Bytes()
})

func TestCreatesFillTheFilterAndEditsStampTheirSlot(t *testing.T) {
	s, err := Decode(bytes.NewReader(example()))
	if err != nil {
		t.Fatal(err)
	}
	if s.Cursor != nextEvent.Cursor || s.Floor != start.Position {
		t.Errorf("cursor %+v, floor %d", s.Cursor, s.Floor)
	}
	if f := s.Filter; !f.MayHave(created.Hash()) || f.MayHave(edited.Hash()) || f.Capacity() != 1000 || f.Fill() != 0.001 {
		t.Errorf("the filter does not hold just the created link: capacity %d, fill %g", f.Capacity(), f.Fill())
	}
	want := make([]int64, Slots)
	want[Slot(edited.Hash())] = 201
	if !slices.Equal(s.Changed, want) {
		t.Error("the stamps do not show just the edited link")
	}
}

func TestAnEventOutOfTurnOrDamagedChangesNothing(t *testing.T) {
	forked, cut := nextEvent, nextEvent
	forked.Previous++
	cut.Payload = cut.Payload[:len(cut.Payload)-1]
	s := New(start, NewFilter(1000))
	for _, e := range []wire.Event{forked, cut} {
		if s.Apply(&e) == nil || s.Cursor != start || s.Filter.Fill() != 0 {
			t.Errorf("%+v was applied", e)
		}
	}
}

// The digest also covers where the Bloom library puts a key's bits. If that
// moved, a stored snapshot would refuse real links.
func TestEncodingIsStable(t *testing.T) {
	const (
		header = "0000003d 9b842cdf 50495053 01 0000000000000001 00000000000000c9 0000000000000005 0000000000000006" +
			"00000000000000c8 00000000000003e8 0000000000000001"
		digest = "f59eca13c9e4189eecf1ae70e4e5455a85094b258581590702673ad90cc4e723"
	)
	if got := hex.EncodeToString(example()[:8+headerSize]); got != strings.ReplaceAll(header, " ", "") {
		t.Errorf("header = %s", got)
	}
	if sum := sha256.Sum256(example()); hex.EncodeToString(sum[:]) != digest {
		t.Errorf("digest = %x", sum)
	}
}

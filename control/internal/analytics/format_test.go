package analytics

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"pipit/shared/wire"
)

// Version 1 of each format, as databases hold it: a person's click and, 5 ms later, a bot's.
const (
	sampleAt   = 1743163200000
	samplePack = "\x01\x02" +
		"\x00\x01\x02\x03\x04\x05\x06\x07\x08" + "\x00\x02DE\x00\x01?\x02\x02\x02\x02\x02\x02\x02\x02" +
		"\x0b" + "\x02\x02\x02\x02\x02\x02\x02\x02\x02\x01"
	sampleSummary = "\x01" + "\x01\xd0\x9b\x76\x01\x01" + "\x01\x02DE\x01" +
		"\x01\x01?\x01\x01\x01?\x01\x01\x01?\x01\x01\x01?\x01\x01\x01?\x01\x01\x01?\x01\x01\x01?\x01\x01\x01?\x01\x01\x01?\x01" +
		"\x02\x0f\x00\x01" + "\x00\x00\x00\x01\x00\x04\x08\x0c" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
)

func sameSummary(a, b *summary) bool {
	return maps.Equal(a.quarters, b.quarters) && a.visitors.settled().Estimate() == b.visitors.settled().Estimate() &&
		slices.EqualFunc(a.breakdowns[:], b.breakdowns[:], maps.Equal)
}

func TestVersionOneStaysReadable(t *testing.T) {
	var p pack
	must(t, p.decode([]byte(samplePack), sampleAt))
	want := []click{
		{at: sampleAt, visitor: 0x0102030405060708, values: [dimensions]uint32{0, 1, 1, 1, 1, 1, 1, 1, 1, 1}},
		{at: sampleAt + 5, bot: true, values: [dimensions]uint32{1, 1, 1, 1, 1, 1, 1, 1, 1, 0}},
	}
	if !slices.Equal(p.clicks, want) || !slices.Equal(p.texts, []string{"DE", "?"}) {
		t.Errorf("got %+v", p)
	}
	added, stored := newSummary(), newSummary()
	added.add(&p.dictionary, p.clicks)
	must(t, stored.absorb([]byte(sampleSummary)))
	if !sameSummary(added, stored) {
		t.Errorf("got %+v, want %+v", stored, added)
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	for _, err := range []error{new(pack).decode([]byte("\x02"+samplePack[1:]), sampleAt), newSummary().absorb([]byte("\x02" + sampleSummary[1:]))} {
		if !errors.Is(err, wire.ErrFormat) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzPack(f *testing.F) {
	f.Add([]byte(samplePack))
	f.Fuzz(func(t *testing.T, data []byte) {
		var p, again pack
		if p.decode(data, sampleAt) != nil {
			return
		}
		must(t, again.decode(appendPack(nil, &p.dictionary, p.clicks), p.clicks[0].at))
		if !slices.Equal(p.clicks, again.clicks) || !slices.Equal(p.texts, again.texts) {
			t.Errorf("%+v came back as %+v", p, again)
		}
	})
}

func FuzzSummary(f *testing.F) {
	f.Add([]byte(sampleSummary))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, again := newSummary(), newSummary()
		if s.absorb(data) != nil {
			return
		}
		encoded, err := s.encode()
		must(t, err)
		must(t, again.absorb(encoded))
		if !sameSummary(s, again) {
			t.Errorf("%+v came back as %+v", s, again)
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add(place{sampleAt, 7, 3}.String())
	f.Fuzz(func(t *testing.T, cursor string) {
		p, err := parseCursor(cursor)
		if err != nil {
			return
		}
		if again, err := parseCursor(p.String()); err != nil || again != p {
			t.Errorf("%+v came back as %+v, %v", p, again, err)
		}
	})
}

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

func sameSummary(a, b *Summary) bool {
	return maps.Equal(a.Quarters, b.Quarters) && a.Visitors.Flushed().Estimate() == b.Visitors.Flushed().Estimate() &&
		slices.EqualFunc(a.Breakdowns[:], b.Breakdowns[:], maps.Equal)
}

func TestVersionOneStaysReadable(t *testing.T) {
	var p Pack
	must(t, p.Decode([]byte(samplePack), sampleAt))
	want := []Record{
		{At: sampleAt, Visitor: 0x0102030405060708, Values: [NumDimensions]uint32{0, 1, 1, 1, 1, 1, 1, 1, 1, 1}},
		{At: sampleAt + 5, Bot: true, Values: [NumDimensions]uint32{1, 1, 1, 1, 1, 1, 1, 1, 1, 0}},
	}
	if !slices.Equal(p.Clicks, want) || !slices.Equal(p.Texts, []string{"DE", "?"}) {
		t.Errorf("got %+v", p)
	}
	added, stored := NewSummary(), NewSummary()
	added.Add(&p.Dictionary, p.Clicks)
	must(t, stored.MergeStored([]byte(sampleSummary)))
	if !sameSummary(added, stored) {
		t.Errorf("got %+v, want %+v", stored, added)
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	for _, err := range []error{new(Pack).Decode([]byte("\x02"+samplePack[1:]), sampleAt), NewSummary().MergeStored([]byte("\x02" + sampleSummary[1:]))} {
		if !errors.Is(err, wire.ErrFormat) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzPack(f *testing.F) {
	f.Add([]byte(samplePack))
	f.Fuzz(func(t *testing.T, data []byte) {
		var p, again Pack
		if p.Decode(data, sampleAt) != nil {
			return
		}
		must(t, again.Decode(AppendPack(nil, &p.Dictionary, p.Clicks), p.Clicks[0].At))
		if !slices.Equal(p.Clicks, again.Clicks) || !slices.Equal(p.Texts, again.Texts) {
			t.Errorf("%+v came back as %+v", p, again)
		}
	})
}

func FuzzSummary(f *testing.F) {
	f.Add([]byte(sampleSummary))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, again := NewSummary(), NewSummary()
		if s.MergeStored(data) != nil {
			return
		}
		encoded, err := s.Encode()
		must(t, err)
		must(t, again.MergeStored(encoded))
		if !sameSummary(s, again) {
			t.Errorf("%+v came back as %+v", s, again)
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add(Cursor{sampleAt, 7, 3}.String())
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

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

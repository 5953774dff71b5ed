package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pipit/shared/linkkey"
)

func same[T Link | []Link | []linkkey.Key | Frame | Changes | Cursor](t *testing.T, got T, err error, want T) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestLinksAndKeysRoundTrip(t *testing.T) {
	links := []Link{plainLink, richLink, {Stamp: Stamp{1, 2}}}
	for _, want := range links {
		encoded := want.Append(nil)
		header, err := DecodeLinkHeader(encoded[:LinkHeaderSize])
		same(t, header, err, Link{Stamp: want.Stamp, Version: want.Version})
		got, err := DecodeLink(encoded)
		clear(encoded) // the link must not point into it
		same(t, got, err, want)
	}
	got, err := DecodeLinks(AppendLinks(nil, links))
	same(t, got, err, links)

	keys := []linkkey.Key{exampleKey, {Domain: 1<<32 - 1, Code: strings.Repeat("🍕", 100)}}
	gotKeys, err := DecodeKeys(AppendKeys(nil, keys))
	same(t, gotKeys, err, keys)
}

func TestFramesRoundTripAndEndCleanly(t *testing.T) {
	var encoded []byte
	for _, f := range exampleFrames {
		encoded = f.Append(encoded)
	}
	stream := bytes.NewReader(encoded)
	for _, want := range exampleFrames {
		got, err := ReadFrame(stream)
		same(t, got, err, want)
	}
	if _, err := ReadFrame(stream); !errors.Is(err, io.EOF) {
		t.Fatalf("after the last frame: %v", err)
	}
	changes, err := exampleEvent.Changes()
	same(t, changes, err, exampleChanges)

	var cursor Cursor
	err = cursor.UnmarshalText([]byte(exampleCursor.String()))
	same(t, cursor, err, exampleCursor)
}

func TestAnEventFollowsOnlyTheCursorBeforeIt(t *testing.T) {
	for cursor, want := range map[Cursor]bool{
		{Epoch: -2, Position: 2, Hash: 6}: true,
		{Epoch: -1, Position: 2, Hash: 6}: false,
		{Epoch: -2, Position: 1, Hash: 6}: false,
		{Epoch: -2, Position: 2, Hash: 7}: false,
	} {
		if exampleEvent.Follows(cursor) != want {
			t.Errorf("Follows(%+v) is not %v", cursor, want)
		}
	}
}

// describe spells a click as it should come back, with its headers cut.
func describe(c *Click) string {
	return fmt.Sprintf("%d %d %s %d %q %q", c.UnixMilli, c.Flags, c.Addr, c.Domain, c.Code, [][]byte{
		cut(c.UserAgent), cut(c.Language), cut(c.Referrer), cut(c.Source), cut(c.Country), cut(c.Rule),
	})
}

func cut(text []byte) []byte { return text[:min(len(text), MaxClickText)] }

func TestBatchesOfClicksRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() []byte { // short, repeated and over-long ones
		return bytes.Repeat([]byte{byte(random.IntN(20))}, []int{0, 2, 7, 8, 30, MaxClickText + 1}[random.IntN(6)])
	}
	var (
		chunk     ClickChunk
		encoded   []byte
		got, want []string
	)
	for seq := range int64(3) {
		chunk.Reset()
		for range 200 {
			c := Click{
				UnixMilli: random.Int64N(1 << 41), Flags: ClickFlags(random.IntN(8)), Addr: exampleClicks[random.IntN(2)].Addr,
				Domain: random.Uint32(), Code: text(),
				UserAgent: text(), Language: text(), Referrer: text(), Source: text(), Country: text(), Rule: text(),
			}
			chunk.Add(&c)
			want = append(want, describe(&c))
		}
		b := Batch{ID: BatchID{-9, seq}, UnixMilli: 77, Misses: []Misses{{1, 1 << 40}}}
		b.Add(&chunk)
		b.Add(&ClickChunk{})
		encoded = b.Append(encoded)
	}
	batches, err := DecodeBatches(encoded)
	if err != nil {
		t.Fatal(err)
	}
	for seq, b := range batches {
		if b.ID != (BatchID{-9, int64(seq)}) || b.UnixMilli != 77 || b.Clicks != 200 || !slices.Equal(b.Misses, []Misses{{1, 1 << 40}}) {
			t.Errorf("batch %d is %v at %d with %d clicks and %v", seq, b.ID, b.UnixMilli, b.Clicks, b.Misses)
		}
		err := b.Each(func(c *Click) {
			if len(c.UserAgent) > MaxClickText {
				t.Error("a header was not cut")
			}
			got = append(got, describe(c))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the %d clicks that came back differ from the %d that went in", len(got), len(want))
	}
}

func TestARepeatedHeaderIsStoredOnce(t *testing.T) {
	click := Click{Addr: netip.MustParseAddr("192.0.2.1"), Code: []byte("abcdefg"), UserAgent: bytes.Repeat([]byte("x"), 150)}
	if size := chunkOf(slices.Repeat([]Click{click}, 100)).Len(); size > 150+100*30 {
		t.Fatalf("100 clicks take %d bytes", size)
	}
}

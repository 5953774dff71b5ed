package wire

import (
	"bytes"
	"slices"
	"testing"

	"pipit/shared/linkkey"
)

func TestGoneVisitsFollowAllThatAnOlderReaderKnows(t *testing.T) {
	var chunk ClickChunk
	chunk.Add(&Click{Domain: 1, Code: []byte("live")})
	batch := Batch{ID: BatchID{7, 1}, Misses: []Misses{{1, 2}}}
	batch.Add(&chunk)
	without := batch.Append(nil)
	batch.Gone = []GoneVisits{{linkkey.Key{Domain: 1, Code: "spent"}, 300}, {linkkey.Key{Domain: 2, Code: "é"}, 1}}
	with := batch.Append(nil)
	if !bytes.HasPrefix(with[BatchHeaderSize:], without[BatchHeaderSize:]) {
		t.Error("the 410s changed the bytes before them")
	}
	read, err := DecodeBatches(append(with, without...))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(read[0].Gone, batch.Gone) || read[0].Clicks != 1 || read[1].Gone != nil {
		t.Errorf("read %+v", read)
	}
}

package spool

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pipit/shared/wire"
)

func batch(seq int64) (*wire.Batch, []byte) {
	var chunk wire.ClickChunk
	chunk.Add(&wire.Click{UnixMilli: seq, Addr: netip.MustParseAddr("192.0.2.1"), Domain: 1, Code: []byte("a")})
	b := &wire.Batch{ID: wire.BatchID{Stream: 1, Seq: seq}, UnixMilli: seq}
	b.Add(&chunk)
	return b, b.Append(nil)
}

func filled(t testing.TB, batches int64) (*Spool, string) {
	dir := t.TempDir()
	s, err := Open(dir, 1<<20)
	for seq := int64(0); seq < batches && err == nil; seq++ {
		err = s.Put(batch(seq))
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, dir
}

// deliver takes one request's worth, and returns the batches' numbers.
func deliver(t testing.TB, s *Spool, limit int64) (seqs []int64) {
	files, body, _ := s.Take(limit, nil)
	batches, err := wire.DecodeBatches(body)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range batches {
		seqs = append(seqs, b.ID.Seq)
	}
	s.Remove(files...)
	slices.Sort(seqs)
	return seqs
}

func withSecondFile(t testing.TB, change func([]byte) []byte) (*Spool, string) {
	_, dir := filled(t, 3)
	files, _ := filepath.Glob(filepath.Join(dir, "*"+suffix))
	_, encoded := batch(1)
	if err := os.WriteFile(files[1], change(encoded), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Open(dir, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	return s, files[1]
}

func TestADamagedFileIsSetAsideAndTheRestDelivered(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":            func([]byte) []byte { return nil },
		"torn in the head": func(b []byte) []byte { return b[:6] },
		"torn in the body": func(b []byte) []byte { return b[:len(b)-1] },
		"zeroed":           func(b []byte) []byte { return make([]byte, len(b)) },
		"a flipped bit":    func(b []byte) []byte { b[len(b)-3] ^= 4; return b },
		"trailing bytes":   func(b []byte) []byte { return append(b, 0, 0) },
		"a later format":   func(b []byte) []byte { b[4]++; return b },
	} {
		t.Run(name, func(t *testing.T) {
			s, path := withSecondFile(t, damage)
			if got := deliver(t, s, 1<<20); !slices.Equal(got, []int64{0, 2}) || s.Damaged.Load() != 1 || s.Bytes.Load() != 0 {
				t.Errorf("delivered %v, counted %d damaged and %d bytes left", got, s.Damaged.Load(), s.Bytes.Load())
			}
			if _, err := os.Stat(path + asideSuffix); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestLiveClicksGoOutWithTheOldestOfABacklog(t *testing.T) {
	s, _ := filled(t, 100)
	if got, want := deliver(t, s, 4*blockSize), []int64{0, 1, 98, 99}; !slices.Equal(got, want) {
		t.Errorf("delivered %v, want %v", got, want)
	}
	if err := s.Sync(); err != nil {
		t.Error(err)
	}
	if rest := deliver(t, s, 1<<20); len(rest) != 96 {
		t.Errorf("%d batches were left, want 96", len(rest))
	}
}

func TestAFullSpoolRefusesUntilItIsEmptied(t *testing.T) {
	s, _ := filled(t, 1<<20/blockSize)
	if err := s.Put(batch(1000)); !errors.Is(err, ErrFull) {
		t.Fatalf("got %v, want ErrFull", err)
	}
	deliver(t, s, blockSize)
	if err := s.Put(batch(1000)); err != nil {
		t.Error(err)
	}
}

func FuzzSpoolFile(f *testing.F) {
	_, encoded := batch(1)
	f.Add(encoded)
	f.Add(encoded[:20])
	f.Add(slices.Concat(encoded, encoded))
	f.Fuzz(func(t *testing.T, content []byte) {
		s, _ := withSecondFile(t, func([]byte) []byte { return content })
		got := deliver(t, s, 1<<20)
		if !slices.Contains(got, 0) || !slices.Contains(got, 2) || len(got)+int(s.Damaged.Load()) != 3 {
			t.Errorf("delivered %v with %d set aside", got, s.Damaged.Load())
		}
	})
}

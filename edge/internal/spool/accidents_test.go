package spool

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestASyncThatFailedIsTriedAgain(t *testing.T) {
	s, dir := filled(t, 3)
	path := filepath.Join(dir, s.files[1].name)
	// A link to itself cannot be opened, not even by root.
	if err := errors.Join(os.Rename(path, path+".away"), os.Symlink(path, path)); err != nil {
		t.Fatal(err)
	}
	if first, second := s.Sync(), s.Sync(); first == nil || second == nil {
		t.Errorf("a file that cannot be opened was synced: %v, then %v", first, second)
	}
	if err := errors.Join(os.Rename(path+".away", path), s.Sync()); err != nil {
		t.Fatal(err)
	}
	if slices.ContainsFunc(s.files, func(f *File) bool { return !f.synced }) {
		t.Error("a file was left out")
	}
}

func TestARemovedDirectoryCostsOnlyWhatWasInIt(t *testing.T) {
	s, dir := filled(t, 2)
	if err := errors.Join(os.RemoveAll(dir), s.Put(batch(2)), s.Sync()); err != nil {
		t.Fatal(err)
	}
	got := deliver(t, s, 1<<20)
	if !slices.Equal(got, []int64{2}) || s.Vanished.Load() != 2 || s.Bytes.Load() != 0 {
		t.Errorf("delivered %v, with %d clicks counted as lost and %d bytes left", got, s.Vanished.Load(), s.Bytes.Load())
	}
}

package blocklist

import (
	"context"
	"errors"
	"os"
	"time"
)

// timestampGrain is the coarsest that file systems keep modification times.
const timestampGrain = 2 * time.Second

type file struct {
	path string
	// seen is the version last read, once it is too old for a write to leave its time as it is.
	seen os.FileInfo
}

func (f *file) read(_ context.Context, now time.Time, accept func([]byte) error) (tried bool, err error) {
	before, err := os.Stat(f.path)
	if err == nil && f.seen != nil && sameVersion(f.seen, before) {
		return false, nil
	}
	f.seen = nil
	if err != nil {
		return true, err
	}
	if !before.Mode().IsRegular() { // opening a pipe could wait for ever
		return true, errors.New("is not a regular file")
	}
	opened, err := os.Open(f.path)
	if err != nil {
		return true, err
	}
	defer func() { _ = opened.Close() }()
	data, err := readAll(opened, MaxBytes)
	if after, statErr := opened.Stat(); statErr != nil || !sameVersion(before, after) {
		return true, errors.New("changed while it was being read")
	}
	if now.Sub(before.ModTime()).Abs() > timestampGrain && (err == nil || before.Size() > MaxBytes) {
		f.seen = before
	}
	if err != nil {
		return true, err
	}
	return true, accept(data)
}

func sameVersion(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

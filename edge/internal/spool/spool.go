// Package spool is a bounded queue of click batches on disk, one checksummed file each.
package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"pipit/shared/wire"
)

const (
	suffix = ".clicks"
	// asideSuffix marks a file that could not be delivered. It stays for an operator to look at.
	asideSuffix = ".damaged"
	maxAside    = 100
	blockSize   = 4096
)

// ErrFull means that the spool has reached its limit.
var ErrFull = errors.New("the spool is full")

// Spool has one writer and one reader, which may run at once.
type Spool struct {
	dir   string
	limit int64
	// Bytes is the disk space in use, and Damaged the files set aside since the start.
	Bytes   atomic.Int64
	Damaged atomic.Uint64
	// Vanished counts the clicks whose files someone else removed.
	Vanished atomic.Uint64

	mu    sync.Mutex
	files []*File // oldest first
}

// File is one batch in the queue.
type File struct {
	name    string
	size    int64
	clicks  int // 0 for a file of an earlier run
	synced  bool
	removed bool
}

func (f *File) space() int64 { return (f.size + blockSize - 1) / blockSize * blockSize }

// Open finds the batches that an earlier run has left.
func Open(dir string, limit int64) (*Spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Spool{dir: dir, limit: limit}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), suffix) {
			s.push(&File{name: entry.Name(), size: info.Size()})
		}
	}
	return s, nil
}

func (s *Spool) push(f *File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, f)
	s.Bytes.Add(f.space())
}

// Put stores a batch, encoded. Once it has returned, the batch outlives the process.
func (s *Spool) Put(batch *wire.Batch, encoded []byte) error {
	name := fmt.Sprintf("%013d-%016x-%012d%s", batch.UnixMilli, uint64(batch.ID.Stream), batch.ID.Seq, suffix)
	f := &File{name: name, size: int64(len(encoded)), clicks: batch.Clicks}
	if s.Bytes.Load()+f.space() > s.limit {
		return ErrFull
	}
	path := filepath.Join(s.dir, f.name)
	err := os.WriteFile(path, encoded, 0o600)
	if errors.Is(err, os.ErrNotExist) && s.Check() == nil {
		err = os.WriteFile(path, encoded, 0o600)
	}
	if err != nil {
		_ = os.Remove(path)
		return err
	}
	s.push(f)
	return nil
}

// Check makes the directory again if it is gone, and says why no file could be made in it, a lack of space aside.
func (s *Spool) Check() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if err := unix.Access(s.dir, unix.W_OK); err != nil {
		return &os.PathError{Op: "write", Path: s.dir, Err: err}
	}
	return nil
}

// Take reads batches of up to about limit bytes: the newest, so that live clicks
// do not wait for a backlog, and then the oldest. Files that fail their check are set aside.
func (s *Spool) Take(limit int64, into []byte) (taken []*File, body []byte, more bool) {
	chosen, more := s.choose(limit)
	for _, f := range chosen {
		longer, err := s.Append(into, f)
		if errors.Is(err, os.ErrNotExist) {
			slog.Error("a click batch was removed before it was sent", "file", f.name, "clicks", f.clicks)
			s.Vanished.Add(uint64(f.clicks))
			s.Remove(f)
			continue
		}
		if err != nil { // as when descriptors have run out
			slog.Warn("cannot read a click batch now", "error", err)
			more = false
			continue
		}
		if err := check(longer[len(into):]); err != nil {
			s.SetAside(f, err)
			continue
		}
		taken, into = append(taken, f), longer
	}
	return taken, into, more
}

func check(encoded []byte) error {
	batches, err := wire.DecodeBatches(encoded)
	if err == nil && (len(batches) != 1 || len(encoded) > wire.MaxClicksBody/2) {
		return fmt.Errorf("%w: not one batch", wire.ErrDamaged)
	}
	return err
}

// liveFiles is the newest two seconds' worth.
const liveFiles = 20

func (s *Spool) choose(limit int64) (chosen []*File, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, last, size := 0, len(s.files), int64(0)
	for ; first < last && len(chosen) < liveFiles && size < limit/2; last-- {
		chosen, size = append(chosen, s.files[last-1]), size+s.files[last-1].space()
	}
	for ; first < last && size < limit; first++ {
		chosen, size = append(chosen, s.files[first]), size+s.files[first].space()
	}
	return chosen, first < last
}

// Append reads a batch's file to the end of dst.
func (s *Spool) Append(dst []byte, f *File) ([]byte, error) {
	file, err := os.Open(filepath.Join(s.dir, f.name))
	if err != nil {
		return dst, err
	}
	defer func() { _ = file.Close() }()
	buffer := bytes.NewBuffer(dst)
	_, err = buffer.ReadFrom(io.LimitReader(file, wire.MaxClicksBody))
	return buffer.Bytes(), err
}

// Remove deletes batches that control has committed. One that stays is sent again, and not counted twice.
func (s *Spool) Remove(files ...*File) {
	for _, f := range files {
		_ = os.Remove(filepath.Join(s.dir, f.name))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range files {
		f.removed = true
		s.Bytes.Add(-f.space())
	}
	s.files = slices.DeleteFunc(s.files, func(f *File) bool { return f.removed })
}

// SetAside takes a batch that can never be delivered out of the queue.
func (s *Spool) SetAside(f *File, cause error) {
	path := filepath.Join(s.dir, f.name)
	slog.Error("set a damaged click batch aside", "file", path+asideSuffix, "error", cause)
	s.Damaged.Add(1)
	_ = os.Rename(path, path+asideSuffix)
	s.Remove(f)
	entries, _ := os.ReadDir(s.dir)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasSuffix(e.Name(), asideSuffix) })
	for _, old := range entries[:max(0, len(entries)-maxAside)] {
		_ = os.Remove(filepath.Join(s.dir, old.Name()))
	}
}

// Sync makes the waiting batches outlive a loss of power too. It is for the reader to call.
func (s *Spool) Sync() error {
	s.mu.Lock()
	waiting := slices.DeleteFunc(slices.Clone(s.files), func(f *File) bool { return f.synced })
	s.mu.Unlock()
	if len(waiting) == 0 {
		return nil
	}
	for _, f := range waiting {
		// Take reports a file that is gone.
		if err := syncPath(filepath.Join(s.dir, f.name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	if err := syncPath(s.dir); err != nil {
		return err
	}
	for _, f := range waiting {
		f.synced = true
	}
	return nil
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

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

	mu    sync.Mutex
	files []*File // oldest first
}

// File is one batch in the queue.
type File struct {
	name    string
	size    int64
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
	f := &File{name: fmt.Sprintf("%013d-%016x-%012d%s", batch.UnixMilli, uint64(batch.ID.Stream), batch.ID.Seq, suffix), size: int64(len(encoded))}
	if s.Bytes.Load()+f.space() > s.limit {
		return ErrFull
	}
	path := filepath.Join(s.dir, f.name)
	if err := os.WriteFile(path, encoded, 0o600); err != nil {
		_ = os.Remove(path)
		return err
	}
	s.push(f)
	return nil
}

// Take reads batches of up to about limit bytes: the newest, so that live clicks
// do not wait for a backlog, and then the oldest. Files that fail their check are set aside.
func (s *Spool) Take(limit int64, into []byte) (taken []*File, body []byte, more bool) {
	chosen, more := s.choose(limit)
	for _, f := range chosen {
		longer, err := s.Append(into, f)
		if err != nil && !errors.Is(err, os.ErrNotExist) { // as when descriptors have run out
			slog.Warn("cannot read a click batch now", "error", err)
			more = false
			continue
		}
		if err == nil {
			err = check(longer[len(into):])
		}
		if err != nil {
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

// Remove deletes batches that control has committed. One that stays is sent again after a restart, and not counted twice.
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
	var paths []string
	for _, f := range slices.Backward(s.files) {
		if f.synced {
			break
		}
		f.synced, paths = true, append(paths, filepath.Join(s.dir, f.name))
	}
	s.mu.Unlock()
	if len(paths) == 0 {
		return nil
	}
	for _, path := range append(paths, s.dir) {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

package uploads

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/disk"
)

const (
	// MaxBytes is the size of the largest upload.
	MaxBytes = 200 << 20
	// maxKept is how many uploads a workspace has. The oldest idle one makes room.
	maxKept  = 10
	lifetime = 24 * time.Hour
)

// Store is safe for concurrent use. Its zero value is ready.
type Store struct {
	mu      sync.Mutex
	uploads []*Upload // oldest first
}

// Add keeps a file for the actor's workspace. campaign is empty for an import.
func (s *Store) Add(actor access.Actor, name, campaign string, content io.Reader) (*Upload, error) {
	file, err := disk.Spool(name, func(out io.Writer) error { return receive(out, content) })
	if err != nil {
		return nil, err
	}
	u := &Upload{
		ID: strings.ToLower(rand.Text()), Name: name, Campaign: campaign, At: time.Now(),
		File: file, workspace: actor.Workspace,
	}
	if err := s.keep(u); err != nil {
		u.discard()
		return nil, err
	}
	return u, nil
}

func receive(out io.Writer, content io.Reader) error {
	size, err := io.Copy(out, io.LimitReader(content, MaxBytes+1))
	switch {
	case size > MaxBytes:
		return problem.Invalid("file",
			"is larger than the limit of %d MiB; the pipit command takes files of any size", MaxBytes>>20)
	case err == nil && size == 0:
		return problem.Invalid("file", "is missing or empty; choose a file first")
	}
	return err
}

func (s *Store) keep(u *Upload) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if own := s.of(u.workspace); len(own) >= maxKept {
		idle := slices.IndexFunc(own, func(old *Upload) bool { return !old.State().Running })
		if idle < 0 {
			return problem.Conflict("file", "cannot be taken while %d others are being worked on", maxKept)
		}
		s.drop(func(old *Upload) bool { return old == own[idle] })
	}
	s.uploads = append(s.uploads, u)
	return nil
}

func (s *Store) of(workspace int32) []*Upload {
	return slices.DeleteFunc(slices.Clone(s.uploads), func(u *Upload) bool { return u.workspace != workspace })
}

func (s *Store) drop(unwanted func(*Upload) bool) {
	s.uploads = slices.DeleteFunc(s.uploads, func(u *Upload) bool {
		gone := unwanted(u)
		if gone {
			u.discard()
		}
		return gone
	})
}

// List returns a campaign's uploads, or with no campaign the imports, newest first.
func (s *Store) List(actor access.Actor, campaign string) []*Upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	hidden := func(u *Upload) bool { return u.Campaign != campaign || !actor.Has(access.Editor) }
	own := slices.DeleteFunc(s.of(actor.Workspace), hidden)
	slices.Reverse(own)
	return own
}

// Find returns one of the workspace's uploads.
func (s *Store) Find(actor access.Actor, id string) (*Upload, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.of(actor.Workspace) {
		if u.ID == id {
			return u, nil
		}
	}
	return nil, problem.NotFound(
		"this upload is no longer kept; upload the file again, which within 24 hours gives the same links")
}

// Run drops old uploads, and all of them once ctx ends.
func (s *Store) Run(ctx context.Context) {
	for ended := false; !ended; {
		removeAbandoned()
		select {
		case <-time.After(time.Minute):
		case <-ctx.Done():
			ended = true
		}
		s.mu.Lock()
		s.drop(func(u *Upload) bool { return ended || time.Since(u.At) > lifetime })
		s.mu.Unlock()
	}
}

// removeAbandoned removes the folders in which older releases kept uploads, and which outlived a killed
// control. A folder that is younger than an upload's lifetime may belong to an instance that still runs.
func removeAbandoned() {
	folders, _ := filepath.Glob(filepath.Join(os.TempDir(), "pipit-upload-*"))
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.RemoveAll(folder) // it may be another account's
		}
	}
}

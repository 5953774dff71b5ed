// Package uploads holds the files that people upload, and runs transfer's jobs
// on them. Both live in the instance that took the upload, for a day at most.
package uploads

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/problem"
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
	dir, err := os.MkdirTemp("", "pipit-upload-")
	if err != nil {
		return nil, err
	}
	u := &Upload{ID: strings.ToLower(rand.Text()), Name: name, Campaign: campaign, At: time.Now(), workspace: actor.Workspace, dir: dir}
	if err = u.receive(content); err == nil {
		err = s.keep(u)
	}
	if err != nil {
		u.discard()
		return nil, err
	}
	return u, nil
}

func (u *Upload) receive(content io.Reader) error {
	file, err := os.Create(u.Path())
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, MaxBytes+1))
	switch err = errors.Join(err, file.Close()); {
	case size > MaxBytes:
		return problem.Invalid("file", "is larger than the limit of %d MiB; the pipit command takes files of any size", MaxBytes>>20)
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
	own := slices.DeleteFunc(s.of(actor.Workspace), func(u *Upload) bool { return u.Campaign != campaign || !actor.Has(access.Editor) })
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
	return nil, problem.NotFound("this upload is no longer kept; upload the file again, which within 24 hours gives the same links")
}

// Run drops old uploads, and all of them once ctx ends.
func (s *Store) Run(ctx context.Context) {
	for ended := false; !ended; {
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

// Path is where the uploaded file is.
func (u *Upload) Path() string { return filepath.Join(u.dir, "upload") }

// ResultPath is where a spreadsheet with its short links is written.
func (u *Upload) ResultPath() string { return filepath.Join(u.dir, "result") }

// RefusedPath is where the refused rows are written.
func (u *Upload) RefusedPath() string { return filepath.Join(u.dir, "refused") }

package disk

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"pipit/control/internal/plumbing/scratch"
	"pipit/shared/atomicfile"
)

// Input is the content of a regular file.
type Input struct {
	*io.SectionReader
	// Stem starts the names of the files that are made from it.
	Stem string
	file *os.File
}

func newInput(file *os.File, stem string) (*Input, error) {
	content, err := scratch.Content(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Input{content, stem, file}, nil
}

// OpenInput copies standard input ("-") and pipes to a temporary file.
func OpenInput(path string) (*Input, error) {
	source := os.Stdin
	if path != "-" {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, os.ErrNotExist):
			return nil, fmt.Errorf("there is no file %s", path)
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder, not a file", path)
		}
		source, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			return newInput(source, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		}
		defer source.Close()
	}
	return Spool("links", func(out io.Writer) error {
		_, err := io.Copy(out, source)
		return err
	})
}

// Spool makes an Input of what fill writes.
func Spool(stem string, fill func(io.Writer) error) (*Input, error) {
	file, err := scratch.New()
	if err != nil {
		return nil, err
	}
	if err := fill(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return newInput(file, stem)
}

// Close releases the file. A temporary one is then gone.
func (i *Input) Close() { _ = i.file.Close() }

// Is reports whether path is another name of the input.
func (i *Input) Is(path string) bool {
	ours, err1 := i.file.Stat()
	theirs, err2 := os.Stat(path)
	return err1 == nil && err2 == nil && os.SameFile(ours, theirs)
}

// Output is written beside its path, from the first byte on, and renamed by Keep. A symbolic link stays, and
// the file that it leads to is replaced. Only its owner may read it, as it can hold phone numbers and
// password hashes.
type Output struct {
	Path    string // "-" is standard output
	file    *os.File
	pending *renameio.PendingFile // nil when writing straight to a device or a pipe
}

// Open creates the file now, to learn early that it cannot be written.
func (o *Output) Open() (err error) {
	if o.file != nil {
		return nil
	}
	if o.Path == "-" {
		o.file = os.Stdout
		return nil
	}
	// A device, a pipe or an open file such as /dev/stdout is written through, never replaced or emptied.
	path := target(o.Path)
	if info, statErr := os.Lstat(path); isDescriptor(path) || statErr == nil && !info.Mode().IsRegular() {
		o.file, err = os.OpenFile(o.Path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	o.pending, err = atomicfile.Create(path)
	if err == nil {
		o.file = o.pending.File
	}
	return err
}

// Is reports whether path is another name of the output. Neither needs to exist.
func (o *Output) Is(path string) bool { return target(o.Path) == target(path) }

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// target follows symbolic links to a file, which need not exist, or to one of the process's descriptors.
// It joins paths uncleaned, since ".." after a link is the parent of where that leads.
func target(path string) string {
	if path == "-" {
		path = "/dev/stdout"
	}
	if dir, err := os.Getwd(); err == nil && !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil {
			break
		}
		path = filepath.Join(dir, name)
		next, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			break
		}
		path = next
		if !filepath.IsAbs(next) {
			path = dir + "/" + next
		}
	}
	return path
}

func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/fd/")
}

func (o *Output) Write(p []byte) (int, error) {
	if err := o.Open(); err != nil {
		return 0, err
	}
	return o.file.Write(p)
}

// Keep replaces the file at Path. If the output was never opened, nothing changes.
func (o *Output) Keep() error {
	if o.pending != nil {
		return o.pending.CloseAtomicallyReplace()
	} else if o.file != nil && o.file != os.Stdout {
		return o.file.Close()
	}
	return nil
}

// Discard drops what was written, unless Keep came first.
func (o *Output) Discard() {
	if o.pending != nil {
		_ = o.pending.Cleanup()
	} else if o.file != nil && o.file != os.Stdout {
		_ = o.file.Close()
	}
}

package scratch

import (
	"errors"
	"io"
	"os"
)

// New returns an empty file, which is gone once it is closed.
func New() (*os.File, error) {
	file, err := os.CreateTemp("", "pipit-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Content returns a reader of what a file holds now, with a position of its own.
func Content(file *os.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}

package table

import (
	"context"
	"io"
)

// File is a file's content, which several readers can go through at once.
type File interface {
	io.ReaderAt
	Size() int64
}

// FromStart returns a reader of the whole file.
func FromStart(file File) *io.SectionReader { return io.NewSectionReader(file, 0, file.Size()) }

// Until returns a file whose reads fail once ctx has ended, which stops any parser wherever it is.
func Until(ctx context.Context, file File) File { return stoppable{file, ctx.Err} }

type stoppable struct {
	File
	stopped func() error
}

func (s stoppable) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.stopped(); err != nil {
		return 0, err
	}
	return s.File.ReadAt(p, offset)
}

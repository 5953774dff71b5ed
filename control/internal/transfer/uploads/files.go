package uploads

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/table"
)

const partBytes = 1 << 20

// storedFile names a file in upload_parts. The uploaded one has neither an attempt nor an output.
type storedFile struct {
	upload  string
	attempt int64
	output  Output
}

func (f storedFile) write(ctx context.Context, tx pgx.Tx, content table.File) error {
	buffer := make([]byte, min(partBytes, content.Size()))
	for start := int64(0); start < content.Size(); start += partBytes {
		part := buffer[:min(partBytes, content.Size()-start)]
		if _, err := content.ReadAt(part, start); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO upload_parts VALUES ($1, $2, $3, $4, $5)`,
			f.upload, f.attempt, f.output, start, part)
		if err != nil {
			return err
		}
	}
	return nil
}

// copyTo asks for each part by itself, so that a slow reader holds no connection.
func (f storedFile) copyTo(ctx context.Context, db *postgres.DB, w io.Writer, size int64) error {
	for start := int64(0); start < size; {
		part, err := postgres.Value[[]byte](ctx, db, `
			SELECT data FROM upload_parts WHERE upload_id = $1 AND attempt = $2 AND file = $3 AND start = $4`,
			f.upload, f.attempt, f.output, start)
		if err != nil {
			return postgres.IfNone(err, errNotKept)
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
		start += int64(len(part))
	}
	return nil
}

// Open copies the uploaded file to this instance's disk, until it is closed.
func (s *Store) Open(ctx context.Context, u *Upload) (*disk.Input, error) {
	return disk.Spool(u.Name, func(w io.Writer) error { return storedFile{upload: u.ID}.copyTo(ctx, s.db, w, u.Size) })
}

// Read returns what writes an output of the finished job. That fails once another job starts.
func (s *Store) Read(ctx context.Context, u *Upload, output Output) (func(io.Writer) error, error) {
	size, finished := u.Job.Sizes[output]
	if !finished {
		return nil, problem.NotFound("the job has not finished")
	}
	return func(w io.Writer) error { return storedFile{u.ID, u.attempt, output}.copyTo(ctx, s.db, w, size) }, nil
}

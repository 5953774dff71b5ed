package uploads

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/table"
)

const (
	// MaxBytes is the size of the largest upload.
	MaxBytes = 200 << 20
	// maxKept is how many uploads a workspace has. The oldest idle one makes room.
	maxKept  = 10
	lifetime = 24 * time.Hour
)

// Store is safe for concurrent use.
type Store struct {
	db      *postgres.DB
	started chan struct{}
}

// New returns a store whose jobs wait for some instance's Run.
func New(db *postgres.DB) *Store { return &Store{db: db, started: make(chan struct{}, 1)} }

// Add keeps a file for the actor's workspace. campaign is empty unless the kind has one.
func (s *Store) Add(
	ctx context.Context, actor access.Actor, kind Kind, name, campaign string, content io.Reader,
) (*Upload, error) {
	// On disk first, so that no transaction waits for the browser.
	file, err := disk.Spool(name, func(out io.Writer) error { return receive(out, content) })
	if err != nil {
		return nil, err
	}
	defer file.Close()
	u := &Upload{ID: strings.ToLower(rand.Text()), Kind: kind, Name: name, Campaign: campaign, Size: file.Size()}
	u.Workbook, _ = table.IsWorkbook(file) // the preview and the job say what is wrong with a file
	return u, s.db.Tx(ctx, func(tx pgx.Tx) error {
		if err := makeRoom(ctx, tx, actor.Workspace); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `
			INSERT INTO uploads (id, workspace_id, kind, name, campaign, workbook, size)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`, u.ID, actor.Workspace, kind, name, campaign, u.Workbook, u.Size)
		if err != nil {
			return err
		}
		return storedFile{upload: u.ID}.write(ctx, tx, file)
	})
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

// makeRoom takes no lock. Uploads that arrive together can pass the limit, until the next one.
func makeRoom(ctx context.Context, tx pgx.Tx, workspace int32) error {
	_, err := tx.Exec(ctx, `
		DELETE FROM uploads WHERE due_at IS NULL AND id IN (
			SELECT id FROM uploads WHERE workspace_id = $1 ORDER BY due_at IS NULL, created_at DESC OFFSET $2)`,
		workspace, maxKept-1)
	if err != nil {
		return err
	}
	var running int
	err = tx.QueryRow(ctx, `SELECT count(due_at) FROM uploads WHERE workspace_id = $1`, workspace).Scan(&running)
	if err == nil && running >= maxKept {
		return problem.Conflict("file", "cannot be taken while %d others are being worked on", maxKept)
	}
	return err
}

const columns = `id, kind, name, campaign, workbook, size, created_at, request, state,
	due_at IS NOT NULL, attempt, losses`

func scan(row pgx.CollectableRow) (*Upload, error) {
	var u Upload
	err := row.Scan(&u.ID, &u.Kind, &u.Name, &u.Campaign, &u.Workbook, &u.Size, &u.At, &u.Request, &u.Job,
		&u.Job.Running, &u.attempt, &u.losses)
	return &u, err
}

// List returns the uploads of a kind and a campaign, newest first.
func (s *Store) List(ctx context.Context, actor access.Actor, kind Kind, campaign string) ([]*Upload, error) {
	if !actor.Has(access.Editor) {
		return nil, nil
	}
	rows, _ := s.db.Query(ctx, `SELECT `+columns+` FROM uploads
		WHERE workspace_id = $1 AND kind = $2 AND campaign = $3 ORDER BY created_at DESC`,
		actor.Workspace, kind, campaign)
	return pgx.CollectRows(rows, scan)
}

var errNotKept = problem.NotFound(
	"this upload is no longer kept; upload the file again, which within 24 hours gives the same links")

// Find returns one of the workspace's uploads.
func (s *Store) Find(ctx context.Context, actor access.Actor, id string) (*Upload, error) {
	if problem.CheckText("id", id, 100) != nil {
		return nil, errNotKept
	}
	rows, _ := s.db.Query(ctx, `SELECT `+columns+` FROM uploads WHERE id = $1 AND workspace_id = $2`,
		id, actor.Workspace)
	u, err := pgx.CollectOneRow(rows, scan)
	return u, postgres.IfNone(err, errNotKept)
}

// Start makes a job due, unless one is running. The last job's outputs go.
func (s *Store) Start(ctx context.Context, u *Upload, request Request) error {
	request.Format = format
	_, err := s.db.Exec(ctx, `
		WITH started AS (
			UPDATE uploads SET request = $2, state = $3, due_at = now(), attempt = attempt + 1, losses = 0
			WHERE id = $1 AND due_at IS NULL RETURNING id)
		DELETE FROM upload_parts WHERE upload_id = (SELECT id FROM started) AND attempt > 0`,
		u.ID, request, State{Stage: "starting"})
	select {
	case s.started <- struct{}{}:
	default:
	}
	return err
}

// Stop ends the job, which its instance notices in a moment. The links that it has made stay.
func (s *Store) Stop(ctx context.Context, u *Upload) error {
	const stopped = "stopped; the links made so far stay, and starting again goes on from there"
	_, err := s.db.Exec(ctx, `
		UPDATE uploads SET state = $2, due_at = NULL, attempt = attempt + 1 WHERE id = $1 AND due_at IS NOT NULL`,
		u.ID, State{Failure: &problem.Error{Kind: problem.KindConflict, Message: stopped}})
	return err
}

// Forget drops the uploads that are a day old.
func (s *Store) Forget(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `DELETE FROM uploads WHERE created_at < now() - $1::interval`, lifetime)
	return err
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

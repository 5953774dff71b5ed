package access

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres"
)

// MaxSubjects is how many things one entry names. A larger write is only counted.
const MaxSubjects = 256

// Entry is one write, of one or several things.
type Entry struct {
	ID       int64     `json:"id"`
	At       time.Time `json:"at"`
	Actor    string    `json:"actor"`
	Action   string    `json:"action" example:"link.changed"`
	Subjects []string  `json:"subjects" doc:"What was written. Of more than 256 things, only the first and the last."`
	Count    int       `json:"count"`
	Detail   string    `json:"detail" doc:"Such as the fields that changed."`
}

const insertEntry = `INSERT INTO audit (workspace_id, actor, action, detail, count, subjects)
	VALUES ($1, $2, $3, $4, $5, $6)`

// Record writes an entry, in the transaction that does the work.
func (a Actor) Record(ctx context.Context, tx postgres.Querier, action, subject, detail string) error {
	_, err := tx.Exec(ctx, insertEntry, a.Workspace, a.Name, action, detail, 1, []string{subject})
	return err
}

// QueueRecord adds an entry about count things to a batch of statements.
func (a Actor) QueueRecord(batch *pgx.Batch, action, detail string, count int, subject func(int) string) {
	var subjects []string
	for i := range count {
		if count <= MaxSubjects || i == 0 || i == count-1 {
			subjects = append(subjects, subject(i))
		}
	}
	batch.Queue(insertEntry, a.Workspace, a.Name, action, detail, count, subjects)
}

// Audit lists the workspace's entries, newest first.
func (s *Service) Audit(ctx context.Context, actor Actor, request page.Request) (page.Of[Entry], error) {
	if err := actor.Need(Admin); err != nil {
		return page.Of[Entry]{}, err
	}
	return page.Query(ctx, s.db, request, math.MaxInt64, func(e Entry) int64 { return e.ID }, `
		SELECT id, at, actor, action, subjects, count, detail FROM audit
		WHERE workspace_id = $3 AND id < $1 ORDER BY id DESC LIMIT $2`, actor.Workspace)
}

// RedactAudit blanks the URLs that name someone. No other entry has text that can.
func (s *Service) RedactAudit(ctx context.Context, workspace int32, names func(string) bool) error {
	var (
		batch           pgx.Batch
		id              int64
		subject, detail string
	)
	rows, _ := s.db.Query(ctx, `SELECT id, subjects[1], detail FROM audit
		WHERE workspace_id = $1 AND action IN ('rewrite.started', 'campaign.retarget', 'campaign.job_cancelled')`,
		workspace)
	redacted := func(text string) string {
		if strings.Contains(text, "://") && names(text) {
			return "(erased)"
		}
		return text
	}
	_, err := pgx.ForEachRow(rows, []any{&id, &subject, &detail}, func() error {
		if redacted(subject) != subject || redacted(detail) != detail {
			batch.Queue(`UPDATE audit SET subjects = ARRAY[$3], detail = $4 WHERE workspace_id = $1 AND id = $2`,
				workspace, id, redacted(subject), redacted(detail))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.db.SendBatch(ctx, &batch).Close()
}

// TrimAudit drops the entries that are older than the retention.
func (s *Service) TrimAudit(ctx context.Context, retention time.Duration) error {
	workspaces, err := postgres.Column[int32](ctx, s.db, `SELECT id FROM workspaces`)
	for err == nil && len(workspaces) > 0 {
		var deleted pgconn.CommandTag
		deleted, err = s.db.Exec(ctx, `DELETE FROM audit WHERE workspace_id = $1 AND at < now() - $2::interval
			AND id = ANY(ARRAY(SELECT id FROM audit WHERE workspace_id = $1 ORDER BY id LIMIT 5000))`,
			workspaces[0], retention)
		if deleted.RowsAffected() == 0 {
			workspaces = workspaces[1:]
		}
	}
	return err
}

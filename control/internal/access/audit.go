package access

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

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

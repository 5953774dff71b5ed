package webhooks

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/erasure/erased"
)

// Redact blanks the people in the workspace's deliveries, and returns how many had something of theirs.
// A pending one is sent as it is then.
func (s *Service) Redact(ctx context.Context, people *erased.Finder) (redacted int64, err error) {
	all, err := readSubscribers(ctx, s.db)
	if err != nil {
		return 0, err
	}
	for _, hook := range all[people.Workspace] {
		for after, more := int64(0), true; more; {
			var batch pgx.Batch
			var payload []byte
			rows, _ := s.db.Query(ctx, `SELECT id, payload FROM webhook_deliveries WHERE webhook_id = $1 AND id > $2
				ORDER BY id LIMIT 200`, hook.ID, after)
			read, err := pgx.ForEachRow(rows, []any{&after, &payload}, func() error {
				if blanked := people.Redact(payload); blanked != nil { // a receiver's answer can quote it
					batch.Queue(`UPDATE webhook_deliveries SET payload = $3, response = ''
						WHERE webhook_id = $1 AND id = $2`, hook.ID, after, []byte(blanked))
				}
				return nil
			})
			if err == nil {
				err = s.db.SendBatch(ctx, &batch).Close()
			}
			if err != nil {
				return redacted, err
			}
			redacted, more = redacted+int64(batch.Len()), read.RowsAffected() > 0
		}
	}
	return redacted, s.Trim(ctx) // for the deliveries of webhooks that were just removed
}

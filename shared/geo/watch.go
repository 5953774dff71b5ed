package geo

import (
	"context"
	"time"

	"pipit/shared/pace"
)

// Watch checks the file at each interval until ctx ends, and reloads it when it was replaced
// or overwritten. It calls report, unless that is nil, after each attempt, with nil on success.
// A failed attempt keeps the last good version and is repeated at the next check.
//
// On a nil *DB, or with an interval that is not positive, Watch only waits for ctx.
func (db *DB) Watch(ctx context.Context, every time.Duration, report func(error)) {
	if db == nil || every <= 0 {
		<-ctx.Done()
		return
	}
	var err error
	for pace.Wait(ctx, every) {
		// After a failure even the old file is loaded again, so that the recovery is reported.
		if err == nil && unchanged(db.path, db.current.Load().file) {
			continue
		}
		err = db.load()
		if report != nil {
			report(err)
		}
	}
}

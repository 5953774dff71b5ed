package bursts

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// One call of Judge takes up to this many rows, and stops at the row that passes this many visits.
const maxRows, maxVisits = 2000, 500_000

// Judge takes the oldest rows that are not judged, and returns the visits that they make part of a burst. The caller
// marks those in the same transaction. more says that it should then call again.
func Judge(ctx context.Context, tx pgx.Tx) (found []Visit, more bool, err error) {
	rows, err := takeRows(ctx, tx)
	if err != nil {
		return nil, false, err
	}
	freshRows, freshVisits := 0, 0
	for _, r := range rows {
		if r.fresh {
			freshRows++
			freshVisits += r.count()
		}
	}
	bySender, err := readVisits(ctx, tx, rows, busySenders(rows))
	for _, visits := range bySender {
		found = append(found, newlyInBurst(visits)...)
	}
	return found, freshRows == maxRows || freshVisits >= maxVisits, err
}

type takenRow struct {
	row
	id    int64
	fresh bool
}

// takeRows returns fresh rows and the judged ones that lie within a window of them, without their details.
func takeRows(ctx context.Context, tx pgx.Tx) ([]*takenRow, error) {
	scan := func(from pgx.CollectableRow) (*takenRow, error) {
		r := new(takenRow)
		return r, from.Scan(&r.id, &r.slice, &r.senders, &r.fresh)
	}
	rows, _ := tx.Query(ctx, `
		WITH oldest AS (
			SELECT id, octet_length(senders) AS size FROM recent_visits WHERE NOT judged
				ORDER BY id LIMIT $1 FOR UPDATE)
		UPDATE recent_visits SET judged = true WHERE id = ANY (ARRAY(
			SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id) - size AS before FROM oldest) sums
				WHERE before < $2))
		RETURNING id, slice, senders, true`, maxRows, maxVisits*senderSize)
	fresh, err := pgx.CollectRows(rows, scan)
	if err != nil || len(fresh) == 0 {
		return nil, err
	}
	const reach = window / sliceMillis
	var ids, near []int64
	for _, r := range fresh {
		ids = append(ids, r.id)
		for slice := r.slice - reach; slice <= r.slice+reach; slice++ {
			near = append(near, slice)
		}
	}
	rows, _ = tx.Query(ctx, `SELECT id, slice, senders, false FROM recent_visits
		WHERE slice = ANY ($1) AND judged AND id NOT IN (SELECT unnest($2::bigint[]))`, near, ids)
	return pgx.AppendRows(fresh, rows, scan)
}

// busySenders returns the senders of fresh visits that may have enough visits for a burst. Senders share counters,
// which is many times cheaper than a map of them all, and errs only by naming too many.
func busySenders(rows []*takenRow) map[Sender]bool {
	visits := 0
	for _, r := range rows {
		visits += r.count()
	}
	counters := make([]uint8, visits/2+1)
	counter := func(s Sender) *uint8 { return &counters[uint64(s)*uint64(len(counters))>>32] }
	for _, r := range rows {
		for i := range r.count() {
			if n := counter(r.sender(i)); *n < math.MaxUint8 {
				*n++
			}
		}
	}
	busy := map[Sender]bool{}
	for _, r := range rows {
		for i := 0; r.fresh && i < r.count(); i++ {
			if s := r.sender(i); int(*counter(s)) >= s.least() {
				busy[s] = true
			}
		}
	}
	return busy
}

// readVisits returns the visits of some senders, and reads the details of only those rows that have any.
func readVisits(ctx context.Context, tx pgx.Tx, rows []*takenRow, busy map[Sender]bool) (map[Sender][]logged, error) {
	if len(busy) == 0 {
		return nil, nil
	}
	var ids []int64
	byID := map[int64]*takenRow{}
	for _, r := range rows {
		for i := range r.count() {
			if busy[r.sender(i)] {
				ids, byID[r.id] = append(ids, r.id), r
				break
			}
		}
	}
	bySender := map[Sender][]logged{}
	var id int64
	var details pgtype.DriverBytes
	read, _ := tx.Query(ctx, `SELECT id, details FROM recent_visits WHERE id = ANY ($1)`, ids)
	_, err := pgx.ForEachRow(read, []any{&id, &details}, func() error {
		r := byID[id]
		r.details = details
		err := r.each(func(s Sender) bool { return busy[s] }, func(v Visit) {
			bySender[v.Sender] = append(bySender[v.Sender], logged{v, r.fresh})
		})
		if err != nil {
			return fmt.Errorf("row %d of recent_visits: %w", id, err)
		}
		return nil
	})
	return bySender, err
}

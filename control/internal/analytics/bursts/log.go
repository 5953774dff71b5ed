package bursts

import (
	"context"
	"encoding/binary"
	"time"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// A row holds the visits of one slice of time, in two columns, since nearly all can be judged by the first:
//
//	senders   4 bytes for each visit
//	details   the format; for each visit its milliseconds within the slice, its visitor in 8 bytes, and its link
const (
	logFormat   = 1
	sliceMillis = 5000
	senderSize  = 4
)

// memory is how long a row waits for the rest of a burst from an edge that is late.
const memory = 10 * time.Minute

// Log collects the visits of one transaction. The zero value is empty.
type Log struct {
	rows map[int64]*row
	last *row
}

type row struct {
	slice            int64
	senders, details []byte
}

// Add appends a visit.
func (l *Log) Add(v Visit) {
	r := l.rowOf(v.At / sliceMillis)
	r.senders = binary.LittleEndian.AppendUint32(r.senders, uint32(v.Sender))
	r.details = binary.AppendUvarint(r.details, uint64(v.At%sliceMillis))
	r.details = wire.AppendKey(binary.BigEndian.AppendUint64(r.details, v.Visitor), v.Key)
}

func (l *Log) rowOf(slice int64) *row {
	if l.last != nil && l.last.slice == slice {
		return l.last
	}
	if l.rows == nil {
		l.rows = map[int64]*row{}
	}
	if l.rows[slice] == nil {
		l.rows[slice] = &row{slice: slice, details: []byte{logFormat}}
	}
	l.last = l.rows[slice]
	return l.last
}

// Write stores the log, in the transaction that stores its clicks.
func (l *Log) Write(ctx context.Context, tx postgres.Querier) error {
	if len(l.rows) == 0 {
		return nil
	}
	var slices []int64
	var senders, details [][]byte
	for _, r := range l.rows {
		slices, senders, details = append(slices, r.slice), append(senders, r.senders), append(details, r.details)
	}
	_, err := tx.Exec(ctx, `INSERT INTO recent_visits (slice, senders, details)
		SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bytea[]) ORDER BY 1`, slices, senders, details)
	return err
}

func (r *row) count() int { return len(r.senders) / senderSize }

func (r *row) sender(i int) Sender {
	return Sender(binary.LittleEndian.Uint32(r.senders[i*senderSize:]))
}

// each decodes the row's visits whose sender is wanted.
func (r *row) each(wanted func(Sender) bool, visit func(Visit)) error {
	details := wire.NewReader(r.details)
	details.Format(logFormat)
	for i := range r.count() {
		v := Visit{Sender: r.sender(i), At: r.slice*sliceMillis + int64(details.Uvarint()), Visitor: details.Uint64()}
		domain, code := details.Uvarint32(), details.Bytes()
		if details.Err() == nil && wanted(v.Sender) {
			v.Key.Domain, v.Key.Code = domain, string(code)
			visit(v)
		}
	}
	return details.Err()
}

// Forget deletes the rows that have waited long enough.
func Forget(ctx context.Context, db postgres.Querier) error {
	// The wait ends no sooner for a row whose neighbours have arrived and are not judged yet.
	_, err := db.Exec(ctx, `DELETE FROM recent_visits WHERE judged AND arrived_at < (
		SELECT least(min(arrived_at), now()) - $1::interval FROM recent_visits WHERE NOT judged)`, memory)
	return err
}

// Anonymise blanks the hashes of the visits to some links. Each visit keeps its place in its row.
func Anonymise(ctx context.Context, db postgres.Querier, links map[linkkey.Key]bool) error {
	type stored struct {
		ID, Slice        int64
		Senders, Details []byte
	}
	for after := int64(0); len(links) > 0; {
		some, err := postgres.Rows[stored](ctx, db,
			`SELECT id, slice, senders, details FROM recent_visits WHERE id > $1 ORDER BY id LIMIT 100`, after)
		if err != nil || len(some) == 0 {
			return err
		}
		for _, s := range some {
			var anew Log
			var changed bool
			err := (&row{s.Slice, s.Senders, s.Details}).each(func(Sender) bool { return true }, func(v Visit) {
				if links[v.Key] {
					v.Sender, v.Visitor, changed = 0, 0, true
				}
				anew.Add(v)
			})
			if err == nil && changed {
				_, err = db.Exec(ctx, `UPDATE recent_visits SET senders = $2, details = $3 WHERE id = $1`,
					s.ID, anew.last.senders, anew.last.details)
			}
			if err != nil {
				return err
			}
			after = s.ID
		}
	}
	return nil
}

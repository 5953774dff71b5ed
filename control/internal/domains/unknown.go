package domains

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

const (
	// A domain keeps its most requested unknown codes, and beside them the latest, so that a new one can catch up.
	keptTop, keptLatest = 200, 300
	listedUnknown       = 100
	// unknownLasts is how long a code stays after its last visit.
	unknownLasts = 30 * 24 * time.Hour
)

// UnknownCode is one that visitors asked for, and that was no link then.
type UnknownCode struct {
	Code   string    `json:"code"`
	Visits int64     `json:"visits" doc:"At least this many: a scan can push counts out."`
	LastAt time.Time `json:"last_at"`
}

// RecordUnknown adds an edge's counts.
func (r *Registry) RecordUnknown(ctx context.Context, counts []wire.CodeVisits) error {
	if len(counts) == 0 {
		return nil
	}
	byDomain := map[uint32][]wire.CodeVisits{}
	for _, c := range counts {
		byDomain[c.Domain] = append(byDomain[c.Domain], c)
	}
	return r.db.Tx(ctx, func(tx pgx.Tx) error {
		for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
			kept, err := postgres.Column[[]UnknownCode](ctx, tx, `
				INSERT INTO unknown_codes (domain_id) SELECT id FROM domains WHERE id = $1 AND NOT deleted
				ON CONFLICT (domain_id) DO UPDATE SET domain_id = excluded.domain_id RETURNING codes`, domain)
			if err != nil {
				return err
			}
			merged := mergeUnknown(slices.Concat(kept...), byDomain[domain], time.Now().UTC().Truncate(time.Second))
			_, err = tx.Exec(ctx, `UPDATE unknown_codes SET codes = $2 WHERE domain_id = $1`, domain, merged)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// mergeUnknown returns the codes to keep, the most requested first.
func mergeUnknown(kept []UnknownCode, counts []wire.CodeVisits, now time.Time) []UnknownCode {
	byCode := map[string]UnknownCode{}
	for _, c := range kept {
		if now.Sub(c.LastAt) < unknownLasts {
			byCode[c.Code] = c
		}
	}
	for _, c := range counts {
		byCode[c.Code] = UnknownCode{c.Code, byCode[c.Code].Visits + c.Visits, now}
	}
	latest := func(a, b UnknownCode) int { return b.LastAt.Compare(a.LastAt) }
	all := slices.SortedFunc(maps.Values(byCode), func(a, b UnknownCode) int {
		return cmp.Or(cmp.Compare(b.Visits, a.Visits), latest(a, b), strings.Compare(a.Code, b.Code))
	})
	slices.SortStableFunc(all[min(len(all), keptTop):], latest)
	return all[:min(len(all), keptTop+keptLatest)]
}

// ListUnknown lists a domain's most requested unknown codes.
func (r *Registry) ListUnknown(ctx context.Context, actor access.Actor, name string) ([]UnknownCode, error) {
	d, err := r.owned(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	kept, err := postgres.Column[[]UnknownCode](ctx, r.db, `SELECT codes FROM unknown_codes WHERE domain_id = $1`, d.ID)
	all := mergeUnknown(slices.Concat(kept...), nil, time.Now())
	return all[:min(len(all), listedUnknown)], err
}

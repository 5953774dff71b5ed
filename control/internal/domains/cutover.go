package domains

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

// maxSent bounds a domain's list, which a scan would otherwise grow without end.
const maxSent = 100_000

// Sent is an unknown code that edges sent on to the old service.
type Sent struct {
	Code   string    `json:"code"`
	Visits int64     `json:"visits"`
	LastAt time.Time `json:"last_at"`
}

// RecordSent adds an edge's counts.
func (r *Registry) RecordSent(ctx context.Context, sent []wire.CutOver) error {
	if len(sent) == 0 {
		return nil
	}
	slices.SortFunc(sent, func(a, b wire.CutOver) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), strings.Compare(a.Code, b.Code))
	})
	var batch pgx.Batch
	for _, s := range sent {
		batch.Queue(`
			INSERT INTO cutover_codes AS c (domain_id, code, visits)
			SELECT id, $2, $3 FROM domains WHERE id = $1 AND NOT deleted
			ON CONFLICT (domain_id, code) DO UPDATE SET visits = c.visits + $3, last_at = now()`,
			s.Domain, s.Code, s.Visits)
	}
	return r.db.SendBatch(ctx, &batch).Close()
}

// TrimSent keeps each domain's most visited codes.
func (r *Registry) TrimSent(ctx context.Context) error {
	_, err := r.db.Exec(ctx, `
		DELETE FROM cutover_codes WHERE (domain_id, code) IN (
			SELECT domain_id, code FROM (
				SELECT domain_id, code,
					row_number() OVER (PARTITION BY domain_id ORDER BY visits DESC, last_at DESC) AS rank
				FROM cutover_codes) ranked
			WHERE rank > $1)`, maxSent)
	return err
}

// ListSent lists the codes that were sent on, by code.
func (r *Registry) ListSent(ctx context.Context, actor access.Actor, name string,
	request page.Request) (page.Of[Sent], error) {
	d, err := r.owned(ctx, actor, name)
	if err != nil {
		return page.Of[Sent]{}, err
	}
	after, err := page.Decode(request.Cursor, "")
	if err := cmp.Or(err, problem.CheckText("cursor", after, 1000)); err != nil {
		return page.Of[Sent]{}, err
	}
	sent, err := postgres.Rows[Sent](ctx, r.db, `
		SELECT code, visits, last_at FROM cutover_codes WHERE domain_id = $1 AND code > $2 ORDER BY code LIMIT $3`,
		d.ID, after, request.Limit+1)
	return page.Cut(sent, request.Limit, func(s Sent) string { return s.Code }), err
}

package links

import (
	"context"
	"time"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// TrimHistory is a step of the chore that drops the versions which were replaced longer ago than the retention.
func (s *Service) TrimHistory(ctx context.Context, retention time.Duration, cursor string) (next string, err error) {
	after, _ := page.Decode(cursor, linkkey.Key{}) // or it starts afresh
	keys, err := postgres.Rows[linkkey.Key](ctx, s.db, `
		SELECT domain_id, code FROM link_history WHERE (code, domain_id) > ($1, $2)
		GROUP BY code, domain_id ORDER BY code, domain_id LIMIT 2000`, after.Code, after.Domain)
	if err != nil || len(keys) == 0 {
		return "", err
	}
	// A version was replaced when the next was made. So all go that are before one which is old enough.
	codes, domains := linkkey.Columns(keys)
	_, err = s.db.Exec(ctx, `
		DELETE FROM link_history h USING unnest($1::text[], $2::integer[]) AS k(code, domain_id)
		WHERE h.code = k.code AND h.domain_id = k.domain_id`+postgres.DialectOf(s.db).Prune("h.code", "$1")+`AND (
			EXISTS (SELECT FROM links l WHERE l.code = h.code AND l.domain_id = h.domain_id AND l.updated_at < $3)
			OR EXISTS (SELECT FROM link_history n
				WHERE n.code = h.code AND n.domain_id = h.domain_id AND n.version > h.version AND n.at < $3))`,
		codes, domains, time.Now().Add(-retention))
	return page.Encode(keys[len(keys)-1]), err
}

package health

import (
	"context"

	"pipit/control/internal/postgres"
)

// A fault in control's own network looks like the failure of every page. So before a page counts as broken, the
// busiest page of each of the workspace's busiest hosts is asked too, and so are its fallbacks.

const sentinels = 20

// judge declares broken those of the pages that have failed often enough. If most hosts are failing they are held,
// which keeps them from failing over, until a later check finds them failing alone.
func (s *Service) judge(ctx context.Context, workspace int32, failed []digest) error {
	const open = ` workspace_id = $1 AND digest = ANY($2) AND (state <> 'broken' OR held) AND ` + fetchable
	undecided, err := postgres.Value[bool](ctx, s.DB,
		`SELECT EXISTS (SELECT FROM destinations WHERE`+open+`)`, workspace, failed)
	if err != nil || !undecided {
		return err
	}
	outage, err := s.mostHostsFail(ctx, workspace)
	if err != nil {
		return err
	}
	_, err = s.DB.Exec(ctx, `
		UPDATE destinations SET state = 'broken', held = $3, broken_at = coalesce(broken_at, now()), `+startWalk+`
		WHERE`+open+` AND failures >= $4 AND (state <> 'broken' OR NOT $3)`, workspace, failed, outage, failuresRunning)
	return err
}

// mostHostsFail also makes due the pages that the next answer will rest on. It leaves out those that broke on their
// own, or long ago: they do not fail at once with anything.
func (s *Service) mostHostsFail(ctx context.Context, workspace int32) (bool, error) {
	var hosts, failing int
	err := s.DB.QueryRow(ctx, `
		WITH candidates AS (
			SELECT digest, host, clicks, failures, is_fallback FROM destinations
			WHERE workspace_id = $1 AND `+fetchable+` AND state <> 'skipped'
				AND (state <> 'broken' OR held AND broken_at > now() - $2::interval)
		), sentinels AS (
			SELECT * FROM (SELECT DISTINCT ON (host) * FROM candidates ORDER BY host, clicks DESC, digest) busiest
			ORDER BY clicks DESC, digest LIMIT $3
		), asked AS (
			UPDATE destinations SET due_at = least(due_at, checked_at + $4::interval)
			WHERE workspace_id = $1 AND digest IN (
				SELECT digest FROM sentinels UNION
				(SELECT digest FROM candidates WHERE is_fallback ORDER BY clicks DESC LIMIT $3))
		)
		SELECT count(*), count(*) FILTER (WHERE failures > 0) FROM sentinels`,
		workspace, s.config.surveyEvery(), sentinels, s.config.retry()).Scan(&hosts, &failing)
	return failing > 1 && 2*failing > hosts, err
}

package links

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
)

// A job needs most of a minute to give a million links a version, a history and an event each. A hold has the edges
// refuse them meanwhile: it flushes their domains, and look-ups then answer for them as for disabled links.

// Hold names a campaign that is held for a job.
type Hold struct {
	Job       int64
	Workspace int32
	Campaign  string
	Domains   []uint32
}

const (
	holdColumns = `job, workspace_id, campaign, domains`
	// isHeld is a column of links l.
	isHeld = `l.campaign IS NOT NULL AND EXISTS (SELECT FROM campaign_holds c
		WHERE c.workspace_id = l.workspace_id AND c.campaign = l.campaign AND l.domain_id = ANY(c.domains))`
)

// Holds lists the holds of all workspaces.
func Holds(ctx context.Context, db postgres.Querier) ([]Hold, error) {
	return postgres.Rows[Hold](ctx, db, `SELECT `+holdColumns+` FROM campaign_holds ORDER BY job`)
}

// Apply makes the link answer as a disabled one, if it is held. It takes a nil link.
func (h Hold) Apply(l *Link) {
	if l != nil && l.Workspace == h.Workspace && l.Campaign == h.Campaign && slices.Contains(h.Domains, l.Domain) {
		l.held = true
	}
}

// queueHolds applies the holds to links that are on their way to Redis. It follows the feed's event, whose lock
// orders it against a hold's beginning and end.
func queueHolds(batch *pgx.Batch, written []*Link) {
	var workspaces []int32
	var campaigns []string
	for _, l := range written {
		if l.Campaign != "" && !l.Disabled {
			workspaces, campaigns = append(workspaces, l.Workspace), append(campaigns, l.Campaign)
		}
	}
	if len(campaigns) == 0 {
		return
	}
	const meet = `UPDATE campaign_holds SET met = true WHERE workspace_id = ANY($1) AND campaign = ANY($2)
		RETURNING ` + holdColumns
	batch.Queue(meet, slices.Compact(workspaces), slices.Compact(campaigns)).Query(func(rows pgx.Rows) error {
		holds, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Hold])
		for _, h := range holds {
			for _, l := range written {
				h.Apply(l)
			}
		}
		return err
	})
}

// Hold has the edges refuse a campaign's links until Release. It does nothing while an instance may run that
// knows no holds.
func (s *Service) Hold(ctx context.Context, job int64, workspace int32, campaign string) error {
	if compact, err := s.db.Migrated(ctx, CompactMigration); !compact {
		return err
	}
	members := ByAge(workspace, campaign)
	parts, err := members.parts(ctx, s.db)
	if err != nil {
		return err
	}
	queries := column(parts, func(p part) string { return `(SELECT DISTINCT l.domain_id` + p.from + `)` })
	domains, err := postgres.Column[uint32](ctx, s.db, strings.Join(queries, ` UNION `), members.arguments()...)
	if err != nil {
		return err
	}
	return s.domains.FlushWith(ctx, func(tx pgx.Tx) ([]uint32, error) {
		_, err := tx.Exec(ctx, `INSERT INTO campaign_holds (`+holdColumns+`) VALUES ($1, $2, $3, $4)
			ON CONFLICT DO NOTHING`, job, workspace, campaign, domains)
		return domains, err
	})
}

// Release ends a hold. If the job has ended every link, and none was written anew, what the edges have stays true.
func (s *Service) Release(ctx context.Context, job int64, completed bool) error {
	return s.domains.FlushWith(ctx, func(tx pgx.Tx) (domains []uint32, err error) {
		var met bool
		err = tx.QueryRow(ctx, `DELETE FROM campaign_holds WHERE job = $1 RETURNING domains, met`, job).
			Scan(&domains, &met)
		if errors.Is(err, pgx.ErrNoRows) || err == nil && completed && !met {
			return nil, nil
		}
		return domains, err
	})
}

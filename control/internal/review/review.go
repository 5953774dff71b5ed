package review

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Service is safe for concurrent use.
type Service struct {
	DB      *postgres.DB
	Links   *links.Service
	Search  *search.Service
	Safety  *safety.Service
	Domains *domains.Registry
}

// Item is a link that was reported or blocked.
type Item struct {
	ID          int64      `json:"id"`
	WorkspaceID int32      `json:"workspace_id"`
	State       string     `json:"state" enum:"reported,blocked,released"`
	Reason      string     `json:"reason" doc:"Why it was blocked, or the latest report."`
	Reports     int64      `json:"reports"`
	UpdatedAt   time.Time  `json:"updated_at"`
	Link        links.View `json:"link"`
}

// Report puts a visitor's complaint on the list.
func (s *Service) Report(ctx context.Context, r *wire.Report) error {
	reason := strings.TrimSuffix(r.Reason+": "+strings.Join(strings.Fields(r.Detail), " "), ": ")
	if err := cmp.Or(problem.CheckText("detail", reason, 600),
		problem.CheckText("code", r.Code, linkkey.MaxCodeRunes)); err != nil {
		return err
	}
	workspace, err := linkdb.Owner(ctx, s.DB, linkkey.Key{Domain: r.Domain, Code: r.Code})
	if err != nil || workspace == 0 {
		return err
	}
	_, err = s.DB.Exec(ctx, `
		INSERT INTO reviews AS r (code, domain_id, reason, workspace_id, state, reports)
		VALUES ($1, $2, $3, $4, 'reported', 1)
		ON CONFLICT (code, domain_id) DO UPDATE SET reports = r.reports + 1, updated_at = now(),
			state = CASE r.state WHEN 'blocked' THEN r.state ELSE 'reported' END,
			reason = CASE r.state WHEN 'blocked' THEN r.reason ELSE $3 END`,
		r.Code, r.Domain, reason, workspace)
	return err
}

// List returns the items in a state, or else all that await a decision, newest
// first. The operator sees those of every workspace.
func (s *Service) List(
	ctx context.Context, actor access.Actor, state string, request page.Request,
) (list page.Of[Item], err error) {
	before, err := page.Decode(request.Cursor, int64(math.MaxInt64))
	err = cmp.Or(actor.Need(access.Admin), err)
	if err != nil {
		return list, err
	}
	var keys []linkkey.Key
	rows, _ := s.DB.Query(ctx, `
		SELECT id, workspace_id, state, reason, reports, updated_at, domain_id, code FROM reviews
		WHERE (workspace_id = $1 OR $2) AND id < $3 AND (state = $4 OR $4 = '' AND state <> 'released')
		ORDER BY id DESC LIMIT $5`,
		pgx.QueryExecModeCacheDescribe, actor.Workspace, actor.Has(access.Operator), before, state, request.Limit+1)
	items, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (item Item, err error) {
		var key linkkey.Key
		err = row.Scan(&item.ID, &item.WorkspaceID, &item.State, &item.Reason, &item.Reports, &item.UpdatedAt,
			&key.Domain, &key.Code)
		keys = append(keys, key)
		return item, err
	})
	if err != nil {
		return list, err
	}
	views, err := s.Links.ViewsOf(ctx, keys)
	for i, view := range views {
		items[i].Link = view
	}
	return page.Cut(items, request.Limit, func(item Item) int64 { return item.ID }), err
}

// Decision is an admin's word on a link.
type Decision struct {
	Domain string `json:"domain,omitempty"`
	Code   string `json:"code"`
	Action string `json:"action" enum:"block,release" doc:"release also dismisses a report. Rescans then leave the link's present destinations alone."`
	Reason string `json:"reason,omitempty" maxLength:"500"`
}

// Decide blocks or releases a link. On a shared domain only the operator can
// release, since one harmful link there puts every workspace at risk.
func (s *Service) Decide(ctx context.Context, actor access.Actor, d Decision) (view links.View, err error) {
	if err := cmp.Or(actor.Need(access.Admin), problem.CheckText("reason", d.Reason, 500)); err != nil {
		return view, err
	}
	if d.Action != "block" && d.Action != "release" {
		return view, problem.Invalid("action", "must be block or release")
	}
	l, err := s.Links.Find(ctx, actor, links.Ref{Domain: d.Domain, Code: d.Code})
	if err != nil {
		return view, err
	}
	if d.Action == "block" {
		err = s.block(ctx, actor, map[linkkey.Key]finding{l.Key: {reason: cmp.Or(d.Reason, "blocked by "+actor.Name)}})
	} else {
		err = s.release(ctx, actor, l)
	}
	if err != nil {
		return view, err
	}
	views, err := s.Links.ViewsOf(ctx, []linkkey.Key{l.Key})
	if err != nil {
		return view, err
	}
	return views[0], nil
}

func (s *Service) release(ctx context.Context, actor access.Actor, l *links.Link) error {
	domain, err := s.Domains.ByID(ctx, l.Domain)
	if err != nil {
		return err
	}
	if !domain.ManagedBy(actor) {
		return problem.Forbidden("%s is shared, so only the operator may release its links", domain.Name)
	}
	var released []string
	_, err = s.Links.Apply(ctx, links.Change{
		Actor: actor, Action: "link.released", Keys: []linkkey.Key{l.Key}, Touch: true,
		Edit: func(l *links.Link) error {
			l.Blocked, released = "", locations(l)
			return nil
		},
		Also: func(batch *pgx.Batch, _ []*links.Link) {
			batch.Queue(`
				INSERT INTO reviews (workspace_id, domain_id, code, state, reason, released) VALUES ($1, $2, $3, 'released', '', $4)
				ON CONFLICT (code, domain_id) DO UPDATE SET state = 'released', released = $4, updated_at = now()`,
				l.Workspace, l.Domain, l.Code, released)
		},
	})
	return err
}

func locations(l *links.Link) []string {
	all := []string{}
	for _, use := range l.Destinations() {
		all = append(all, use.URL.Location)
	}
	return all
}

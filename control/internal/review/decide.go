package review

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// What can have blocked a link.
const (
	byAdmin    = "admin"
	byOperator = "operator"
	byList     = "list" // or a policy; the block ends with the entry
	byGoogle   = "google"
)

// Decision is an admin's word on a link.
type Decision struct {
	Domain string `json:"domain,omitempty"`
	Code   string `json:"code"`
	Action string `json:"action" enum:"block,release" doc:"release also dismisses a report. Rescans then leave those of the link's destinations alone that are listed now."`
	Reason string `json:"reason,omitempty" maxLength:"500"`
}

// Decide blocks or releases a link. One harmful link on a shared domain puts every workspace at risk, so there an
// admin can release only what an admin has blocked.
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
		cause, reason := byAdmin, cmp.Or(d.Reason, "blocked by "+actor.Name)
		if actor.Has(access.Operator) {
			cause = byOperator
		}
		err = s.block(ctx, actor, cause, map[linkkey.Key]finding{l.Key: {reason: reason}})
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

// finding is why a link must be blocked. If location is set, only while it still leads there.
type finding struct{ reason, location string }

func (s *Service) block(ctx context.Context, actor access.Actor, cause string, findings map[linkkey.Key]finding) error {
	_, err := s.Links.Apply(ctx, links.Change{
		Actor: actor, Action: "link.blocked", Keys: slices.Collect(maps.Keys(findings)),
		Touch: cause == byOperator, // who takes over a block even if its reason stays the same
		Edit: func(l *links.Link) error {
			f := findings[l.Key]
			applies := f.location == "" || slices.Contains(locations(l), f.location)
			// Only the operator replaces a block, or an admin could make it their own and then release it.
			if applies && (l.Blocked == "" || cause == byOperator) {
				reason := []rune(f.reason)
				l.Blocked = string(reason[:min(len(reason), 500)])
			}
			return nil
		},
		Also: func(batch *pgx.Batch, blocked []*links.Link) {
			for _, l := range blocked {
				batch.Queue(`
					INSERT INTO reviews (workspace_id, domain_id, code, state, reason, cause, location)
					VALUES ($1, $2, $3, 'blocked', $4, $5, $6) ON CONFLICT (code, domain_id)
					DO UPDATE SET state = 'blocked', reason = $4, cause = $5, location = $6, updated_at = now()`,
					l.Workspace, l.Domain, l.Code, l.Blocked, cause, findings[l.Key].location)
			}
		},
	})
	return err
}

func (s *Service) release(ctx context.Context, actor access.Actor, l *links.Link) error {
	domain, err := s.Domains.ByID(ctx, l.Domain)
	if err != nil {
		return err
	}
	records, err := s.records(ctx, []linkkey.Key{l.Key})
	if err != nil {
		return err
	}
	record := records[l.Key]
	listed, err := s.listed(ctx, l, record)
	switch {
	case err != nil:
		return err
	case domain.ManagedBy(actor):
		return s.dismiss(ctx, actor, l, listed)
	case l.Blocked == "" || record.Cause != byAdmin || len(listed) > 0:
		return problem.Forbidden("%s is shared, so only the operator may dismiss a report, "+
			"or release a link that an admin has not blocked or that is listed", domain.Name)
	}
	return s.lift(ctx, actor, []*links.Link{l})
}

// listed returns the link's destinations that a rescan would block it for. Any other that is listed later blocks it.
func (s *Service) listed(ctx context.Context, l *links.Link, r record) ([]string, error) {
	uses, listed := l.Destinations(), []string{}
	reasons, err := s.Safety.BlockReasons(ctx, l.Workspace, uses)
	for i, reason := range reasons {
		location := uses[i].URL.Location
		if reason != "" || r.Cause == byGoogle && l.Blocked != "" || slices.Contains(r.Released, location) {
			listed = append(listed, location)
		}
	}
	return listed, err
}

func (s *Service) dismiss(ctx context.Context, actor access.Actor, l *links.Link, exempt []string) error {
	if l.Blocked == "" {
		exempt = nil // a report is dismissed, and no rescan overruled
	}
	_, err := s.Links.Apply(ctx, links.Change{
		Actor: actor, Action: "link.released", Keys: []linkkey.Key{l.Key}, Touch: true,
		Edit: func(l *links.Link) error {
			l.Blocked = ""
			return nil
		},
		Also: func(batch *pgx.Batch, _ []*links.Link) {
			batch.Queue(`
				INSERT INTO reviews AS r (workspace_id, domain_id, code, state, reason, released)
				VALUES ($1, $2, $3, 'released', '', coalesce($4::text[], '{}')) ON CONFLICT (code, domain_id)
				DO UPDATE SET state = 'released', released = coalesce($4, r.released),
					complaints = '{}', updated_at = now()`,
				l.Workspace, l.Domain, l.Code, exempt)
		},
	})
	return err
}

// lift ends blocks that are still as they were read. It decides nothing about visitors' reports, which wait again.
func (s *Service) lift(ctx context.Context, actor access.Actor, blocked []*links.Link) error {
	reasons := map[linkkey.Key]string{}
	for _, l := range blocked {
		reasons[l.Key] = l.Blocked
	}
	_, err := s.Links.Apply(ctx, links.Change{
		Actor: actor, Action: "link.released", Keys: links.Keys(blocked),
		Edit: func(l *links.Link) error {
			if l.Blocked == reasons[l.Key] {
				l.Blocked = ""
			}
			return nil
		},
		Also: func(batch *pgx.Batch, lifted []*links.Link) {
			codes, domains := linkkey.Columns(links.Keys(lifted))
			batch.Queue(`
				UPDATE reviews r SET state = CASE WHEN complaints = '{}' THEN 'released' ELSE 'reported' END,
					reason = coalesce(complaints[cardinality(complaints)], reason), updated_at = now()
				FROM unnest($1::text[], $2::integer[]) AS k(code, domain_id)
				WHERE r.code = k.code AND r.domain_id = k.domain_id`, codes, domains)
		},
	})
	return err
}

func locations(l *links.Link) (all []string) {
	for _, use := range l.Destinations() {
		all = append(all, use.URL.Location)
	}
	return all
}

// record is what is remembered of a link's blocks.
type record struct {
	linkkey.Key
	Cause, Location string
	Released        []string
}

func (s *Service) records(ctx context.Context, keys []linkkey.Key) (map[linkkey.Key]record, error) {
	codes, domains := linkkey.Columns(keys)
	found, err := postgres.Rows[record](ctx, s.DB, `SELECT domain_id, code, cause, coalesce(location, ''), released
		FROM unnest($1::text[], $2::integer[]) AS k(code, domain_id) JOIN reviews USING (code, domain_id)`,
		codes, domains)
	all := map[linkkey.Key]record{}
	for _, r := range found {
		all[r.Key] = r
	}
	return all, err
}

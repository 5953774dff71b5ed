package links

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
)

// Filter picks some of a workspace's links.
type Filter struct {
	Q          string `query:"q" maxLength:"500" doc:"Words that must all be in the code, title, tags or destination; or a short URL or an external ID."`
	Tag        string `query:"tag"`
	Campaign   string `query:"campaign"`
	Domain     string `query:"domain"`
	Status     string `query:"status" enum:"active,scheduled,expired,used_up,disabled,blocked,archived"`
	CreatedBy  string `query:"created_by"`
	ExternalID string `query:"external_id"`
}

// statuses follows the order of Link.Status, in terms that the partial indexes have.
var statuses = func() map[string]string {
	const (
		enabled  = `l.blocked IS NULL AND NOT l.disabled`
		unspent  = enabled + ` AND (l.spent >= l.max_clicks) IS NOT TRUE`
		inDate   = unspent + ` AND (l.expires_at <= now()) IS NOT TRUE`
		archived = "archived"
	)
	return map[string]string{
		StatusBlocked:   `l.blocked IS NOT NULL`,
		StatusDisabled:  `l.disabled AND l.blocked IS NULL`,
		StatusUsedUp:    enabled + ` AND l.spent >= l.max_clicks`,
		StatusExpired:   unspent + ` AND l.expires_at <= now()`,
		StatusScheduled: inDate + ` AND l.starts_at > now()`,
		StatusActive:    inDate + ` AND (l.starts_at > now()) IS NOT TRUE`,
		archived:        `l.archive_id IS NOT NULL`,
	}
}()

// selection is a WHERE clause over links l. Adding to one leaves the original as it was.
type selection struct {
	sql  string
	args []any
}

// and adds a condition, in which each ? stands for the next argument.
func (s selection) and(condition string, args ...any) selection {
	for i := range args {
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(s.args)+i+1), 1)
	}
	return selection{cmp.Or(s.sql, " WHERE true") + " AND " + condition, slices.Concat(s.args, args)}
}

func (s selection) andIfSet(condition, value string) selection {
	if value == "" {
		return s
	}
	return s.and(condition, value)
}

func (s selection) beyond(operator string, p Place) selection {
	return s.and(`l.created_at `+operator[:1]+`= ? AND (l.created_at, l.code, l.domain_id) `+operator+` (?, ?, ?)`, p.At, p.At, p.Code, p.Domain)
}

// arguments has Postgres plan the query for its values, since the best index depends on them.
func (s selection) arguments() []any {
	return append([]any{pgx.QueryExecModeCacheDescribe}, s.args...)
}

const (
	newestFirst = ` ORDER BY l.created_at DESC, l.code DESC, l.domain_id DESC`
	oldestFirst = ` ORDER BY l.created_at, l.code, l.domain_id`
)

func (s *Service) selected(ctx context.Context, where selection, order string, limit int) ([]*Link, error) {
	return query(ctx, s.DB, ` FROM links l`+where.sql+order+` LIMIT `+strconv.Itoa(limit), where.arguments()...)
}

// plan is a filter in the terms of the database.
type plan struct {
	workspace int32
	indexed   selection // what an index on links can find
	all       selection
	facets    []string // what the word index must find
}

func (s *Service) plan(ctx context.Context, actor access.Actor, f Filter) (p plan, err error) {
	for _, given := range [...][2]string{{"q", f.Q}, {"tag", f.Tag}, {"campaign", f.Campaign}, {"created_by", f.CreatedBy}, {"external_id", f.ExternalID}} {
		if err := problem.CheckText(given[0], given[1], 500); err != nil {
			return p, err
		}
	}
	p.workspace = actor.Workspace
	p.indexed = selection{}.and(`l.workspace_id = ?`, actor.Workspace).andIfSet(`l.campaign = ?`, f.Campaign).andIfSet(`l.external_id = ?`, f.ExternalID)
	if f.Status != "" {
		if statuses[f.Status] == "" {
			return p, problem.Invalid("status", "must be active, scheduled, expired, used_up, disabled, blocked or archived")
		}
		p.indexed = p.indexed.and(statuses[f.Status])
	}
	p.all = p.indexed.andIfSet(`? = ANY(l.tags)`, f.Tag).andIfSet(`l.created_by = ?`, f.CreatedBy)
	if f.Domain != "" {
		d, err := s.Domains.Find(ctx, actor, f.Domain)
		if err != nil {
			return p, err
		}
		p.all, p.facets = p.all.and(`l.domain_id = ?`, d.ID), []string{facet("domain", strconv.Itoa(int(d.ID)))}
	}
	for _, given := range [...][2]string{{"tag", f.Tag}, {"created_by", f.CreatedBy}} {
		if given[1] != "" {
			p.facets = append(p.facets, facet(given[0], given[1]))
		}
	}
	return p, nil
}

// Walk returns the workspace's next links after a place, oldest first, with
// the deleted ones. It takes no search words.
func (s *Service) Walk(ctx context.Context, actor access.Actor, f Filter, after Place, limit int) ([]*Link, error) {
	p, err := s.plan(ctx, actor, f)
	if err != nil {
		return nil, err
	}
	return s.selected(ctx, p.all.beyond(">", after), oldestFirst, limit)
}

// WalkKeys is Walk for a caller that needs no more than where the links are.
func (s *Service) WalkKeys(ctx context.Context, actor access.Actor, f Filter, after Place, limit int) ([]Place, error) {
	p, err := s.plan(ctx, actor, f)
	if err != nil {
		return nil, err
	}
	return s.places(ctx, p.all.beyond(">", after), oldestFirst+` LIMIT `+strconv.Itoa(limit))
}

func (s *Service) places(ctx context.Context, where selection, rest string) ([]Place, error) {
	rows, _ := s.DB.Query(ctx, `SELECT l.created_at, l.code, l.domain_id FROM links l`+where.sql+rest, where.arguments()...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Place])
}

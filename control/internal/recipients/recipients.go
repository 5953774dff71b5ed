package recipients

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/conversions"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Service is safe for concurrent use.
type Service struct {
	DB          *postgres.DB
	Access      *access.Service
	Domains     *domains.Registry
	Search      *search.Service
	Campaigns   *campaigns.Service
	Clicks      *analytics.Service
	Conversions *conversions.Service
}

// Counting says which clicks count.
type Counting struct {
	IncludeSuspected bool `query:"include_suspected" doc:"Count the visits that may be scanners' as clicks."`
}

// Filter picks some of a campaign's recipients.
type Filter struct {
	Clicked   string `query:"clicked" enum:"true,false"`
	Converted string `query:"converted" enum:"true,false"`
	Counting
}

func passes(wanted string, is bool) bool { return wanted == "" || (wanted == "true") == is }

// Recipient is one link of a campaign.
type Recipient struct {
	ExternalID   string     `json:"external_id"`
	ShortURL     string     `json:"short_url"`
	Clicks       int64      `json:"clicks" doc:"By people, without the suspected ones unless include_suspected is set."`
	Suspected    int64      `json:"suspected" doc:"Visits that may be scanners'."`
	FirstClickAt *time.Time `json:"first_click_at"`
	LastClickAt  *time.Time `json:"last_click_at"`
	conversions.Total
}

// row is a recipient with what only this package needs.
type row struct {
	Recipient
	link    links.Member
	expired bool // its last click is past the retention of single clicks
}

const (
	// batchLinks is how many links are read at once.
	batchLinks = 5000
	// maxExamined bounds the work for one page of a filter that few pass.
	maxExamined = 100_000
)

// reader goes through a campaign's links, oldest first.
type reader struct {
	*Service
	Counting
	actor       access.Actor
	name, label string
	links       int64
	keepsOld    bool
	after       links.Position
	ended       bool
}

func (s *Service) open(ctx context.Context, actor access.Actor, name string, counting Counting) (*reader, error) {
	campaign, err := s.Campaigns.Get(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	workspace, err := s.Access.Workspace(ctx, actor)
	if err != nil {
		return nil, err
	}
	r := &reader{
		Service: s, Counting: counting, actor: actor, name: name, links: *campaign.Links,
		keepsOld: workspace.KeepRecipients,
	}
	r.label, err = s.Clicks.CampaignLabel(ctx, actor.Workspace, name)
	return r, err
}

// next returns up to n more links with their clicks.
func (r *reader) next(ctx context.Context, n int) ([]row, error) {
	members, err := r.Search.Members(ctx, r.actor, r.name, r.after, n)
	r.ended = len(members) < n
	if err != nil || len(members) == 0 {
		return nil, err
	}
	r.after = members[len(members)-1].Position()
	rows := make([]row, len(members))
	for i, member := range members {
		rows[i].link = member
	}
	all, err := r.Clicks.Activity(ctx, r.actor.Workspace, r.label, keysOf(rows), r.IncludeSuspected)
	if err != nil {
		return nil, err
	}
	for i, member := range members {
		domain, err := r.Domains.ByID(ctx, member.Domain)
		if err != nil {
			return nil, err
		}
		a := all.Of[member.Key]
		if !r.IncludeSuspected {
			a.Clicks -= a.Suspected
		}
		rows[i].Recipient = Recipient{
			ExternalID: member.ExternalID, ShortURL: domain.ShortURL(cmp.Or(member.Spelling, member.Code)),
			Clicks: a.Clicks + member.Imported, Suspected: a.Suspected,
			FirstClickAt: timeOf(a.First), LastClickAt: timeOf(a.Last),
		}
		rows[i].expired = a.Last != 0 && a.Last < all.Horizon
	}
	return rows, nil
}

func keysOf(rows []row) []linkkey.Key {
	keys := make([]linkkey.Key, len(rows))
	for i := range rows {
		keys[i] = rows[i].link.Key
	}
	return keys
}

func timeOf(at int64) *time.Time {
	if at == 0 {
		return nil
	}
	return new(time.UnixMilli(at).UTC())
}

// addConversions adds what the links have earned in this campaign, as their clicks are those counted under it.
func (r *reader) addConversions(ctx context.Context, rows []row) error {
	campaign := analytics.Scope{Workspace: r.actor.Workspace, Campaign: r.label}
	totals, err := r.Conversions.OfLinksIn(ctx, analytics.Query{Scope: campaign}, keysOf(rows))
	if err != nil {
		return err
	}
	for i, total := range totals {
		rows[i].Total = total
	}
	return nil
}

// matching returns those of the next n links that are listed and pass the filter.
func (r *reader) matching(ctx context.Context, f Filter, n int) ([]row, error) {
	rows, err := r.next(ctx, n)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(w row) bool {
		return w.expired && !r.keepsOld || !passes(f.Clicked, w.Clicks > 0)
	})
	if err := r.addConversions(ctx, rows); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(rows, func(w row) bool { return !passes(f.Converted, w.Conversions > 0) }), nil
}

// List returns a page of a campaign's recipients, oldest link first.
func (s *Service) List(
	ctx context.Context, actor access.Actor, name string, f Filter, request page.Request,
) (list page.Of[Recipient], err error) {
	r, err := s.open(ctx, actor, name, f.Counting)
	if err != nil {
		return list, err
	}
	r.after, err = page.Decode(request.Cursor, links.Position{})
	err = cmp.Or(err, problem.CheckText("cursor", r.after.Code, linkkey.MaxCodeRunes),
		problem.CheckRange("cursor", int64(r.after.Domain), 0, math.MaxInt32))
	if err != nil {
		return list, err
	}
	var found []row
	for n, examined := request.Limit+1, 0; !r.ended && len(found) <= request.Limit && examined < maxExamined; {
		rows, err := r.matching(ctx, f, n)
		if err != nil {
			return list, err
		}
		found, examined, n = append(found, rows...), examined+n, min(4*n, batchLinks)
	}
	var next string
	if len(found) > request.Limit {
		found = found[:request.Limit]
		next = page.Encode(found[len(found)-1].link.Position())
	} else if !r.ended {
		next = page.Encode(r.after)
	}
	items := make([]Recipient, len(found))
	for i := range found {
		items[i] = found[i].Recipient
	}
	list = page.With(items, next)
	list.Partial = next != "" && len(items) < request.Limit
	return list, nil
}

package transfer

import (
	"context"
	"encoding/json"
	"io"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/transfer/layout"
)

// Service is the server's side of transfers.
type Service struct {
	Links     *links.Service
	Search    *search.Service
	Domains   *domains.Registry
	Campaigns *campaigns.Service
}

// ExportFilter narrows an export.
type ExportFilter struct {
	Domain   string `query:"domain"`
	Campaign string `query:"campaign"`
	Tag      string `query:"tag"`
}

// Export checks a request, and returns a function that writes the workspace as
// lossless NDJSON. It has password hashes, so it needs an editor.
func (s Service) Export(ctx context.Context, actor access.Actor, only ExportFilter) (func(io.Writer) error, error) {
	if err := actor.Need(access.Editor); err != nil {
		return nil, err
	}
	campaign, err := s.Links.CampaignNamed(ctx, actor, only.Campaign)
	if err != nil {
		return nil, err
	}
	only.Campaign, only.Domain = campaign, strings.TrimSpace(only.Domain)
	filter := search.Filter{Domain: only.Domain, Campaign: only.Campaign, Tag: only.Tag}
	batch, err := s.Search.Walk(ctx, actor, filter, links.Position{}, links.MaxRows)
	return func(w io.Writer) error {
		out := NewEncoder(w)
		if err := s.exportHead(ctx, actor, only, out); err != nil {
			return err
		}
		count := 0
		for len(batch) > 0 {
			views, err := s.Links.CountedViews(ctx, batch)
			if err != nil {
				return err
			}
			for i, l := range batch {
				if err := out.Encode(exported(l, &views[i])); err != nil {
					return err
				}
			}
			count += len(batch)
			batch, err = s.Search.Walk(ctx, actor, filter, batch[len(batch)-1].Position(), links.MaxRows)
			if err != nil {
				return err
			}
		}
		return out.Encode(layout.EndLine{Type: "end", Links: int64(count)})
	}, err
}

func exported(l *links.Link, v *links.View) layout.ExportLine {
	draft := links.Draft{Settings: l.Settings, Code: v.Code, Domain: v.Domain, Past: links.Past{
		CreatedAt: &l.CreatedAt, UpdatedAt: l.UpdatedAt, Clicks: *v.Clicks, CreatedBy: l.CreatedBy,
		Spent: l.Spent, PasswordHash: l.PasswordHash, Deleted: l.Deleted, Blocked: l.Blocked,
		Bots: *v.Bots, Gone: v.Gone, Paused: l.Paused,
	}}
	return layout.ExportLine{Type: "link", ShortURL: v.ShortURL, Draft: draft}
}

func (s Service) exportHead(ctx context.Context, actor access.Actor, only ExportFilter, out *json.Encoder) error {
	if err := out.Encode(map[string]int{"pipit_export": 1}); err != nil {
		return err
	}
	all, err := s.Domains.List(ctx, actor)
	if err == nil && only.Domain != "" {
		all = make([]domains.View, 1)
		all[0], err = s.Domains.Get(ctx, actor, only.Domain)
	}
	if err != nil {
		return err
	}
	for _, d := range all {
		draft := domains.Draft{Name: d.Name, CaseInsensitive: d.CaseInsensitive, Settings: d.Settings}
		if err := out.Encode(layout.DomainLine{Type: "domain", Default: d.Default, Draft: draft}); err != nil {
			return err
		}
	}
	list, err := s.AllCampaigns(ctx, actor)
	for _, c := range list {
		if err == nil && (only.Campaign == "" || only.Campaign == c.Name) {
			draft := campaigns.Draft{Name: c.Name, Schedule: c.Schedule()}
			err = out.Encode(layout.CampaignLine{Type: "campaign", Draft: draft})
		}
	}
	return err
}

// AllCampaigns lists all of the workspace's campaigns.
func (s Service) AllCampaigns(ctx context.Context, actor access.Actor) (all []campaigns.Campaign, err error) {
	for request := (page.Request{Limit: 1000}); ; {
		list, err := s.Campaigns.List(ctx, actor, request)
		all = append(all, list.Items...)
		if err != nil || list.NextCursor == nil {
			return all, err
		}
		request.Cursor = *list.NextCursor
	}
}

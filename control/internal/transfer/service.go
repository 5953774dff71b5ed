package transfer

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/campaigns"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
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

// The lines of an export, between {"pipit_export":1} and the end.
type (
	domainLine struct {
		Type    string `json:"type"`
		Default bool   `json:"default"`
		domains.Draft
	}
	campaignLine struct {
		Type   string     `json:"type"`
		Name   string     `json:"name"`
		EndsAt *time.Time `json:"ends_at,omitempty"`
	}
	linkLine struct {
		Type     string `json:"type"`
		ShortURL string `json:"short_url"`
		links.Draft
	}
	endLine struct {
		Type  string `json:"type"`
		Links int    `json:"links"`
	}
)

// Export checks a request, and returns a function that writes the workspace as
// lossless NDJSON. It has password hashes, so it needs an editor.
func (s Service) Export(ctx context.Context, actor access.Actor, only ExportFilter) (func(io.Writer) error, error) {
	if err := actor.Need(access.Editor); err != nil {
		return nil, err
	}
	filter := search.Filter{Domain: only.Domain, Campaign: only.Campaign, Tag: only.Tag}
	batch, err := s.Search.Walk(ctx, actor, filter, links.Position{}, links.MaxRows)
	return func(w io.Writer) error {
		out := json.NewEncoder(w)
		out.SetEscapeHTML(false)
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
				if err := out.Encode(linkLine{"link", views[i].ShortURL, exported(l, &views[i])}); err != nil {
					return err
				}
			}
			count += len(batch)
			if batch, err = s.Search.Walk(ctx, actor, filter, batch[len(batch)-1].Position(), links.MaxRows); err != nil {
				return err
			}
		}
		return out.Encode(endLine{"end", count})
	}, err
}

func exported(l *links.Link, v *links.View) links.Draft {
	return links.Draft{Settings: l.Settings, Code: v.Code, Domain: v.Domain, Past: links.Past{
		CreatedAt: &l.CreatedAt, UpdatedAt: l.UpdatedAt, Clicks: *v.Clicks, CreatedBy: l.CreatedBy,
		Spent: l.Spent, PasswordHash: l.PasswordHash, Deleted: l.Deleted, Blocked: l.Blocked,
	}}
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
		if err := out.Encode(domainLine{"domain", d.Default, domains.Draft{Name: d.Name, CaseInsensitive: d.CaseInsensitive, Settings: d.Settings}}); err != nil {
			return err
		}
	}
	for request := (page.Request{Limit: 1000}); ; {
		list, err := s.Campaigns.List(ctx, actor, request)
		if err != nil {
			return err
		}
		for _, c := range list.Items {
			if only.Campaign == "" || only.Campaign == c.Name {
				if err := out.Encode(campaignLine{"campaign", c.Name, c.EndsAt}); err != nil {
					return err
				}
			}
		}
		if list.NextCursor == nil {
			return nil
		}
		request.Cursor = *list.NextCursor
	}
}

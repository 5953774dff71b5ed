package mcp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/messages"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/gate"
)

func (s *Server) addLinkTools() {
	add(s, "shorten_url", gate.Creating,
		"Make a short link. A URL with nothing else gives the link that it already has.", s.shorten)
	add(s, "shorten_message", gate.Creating, "Replace every URL in a text, such as an SMS, with a short link. "+
		"Gives the new text, and its SMS segments before and after.", s.shortenMessage)
	add(s, "find_links", gate.Reading, "Search and list links, newest first. With next_cursor, there are more.",
		s.findLinks)
	add(s, "get_link", gate.Reading, "Read all of one link's settings, its rules and its count of clicks.",
		func(ctx context.Context, actor access.Actor, in linkName) (links.View, error) {
			return s.Links.Get(ctx, actor, in.ref())
		})
	add(s, "explain_link", gate.Reading,
		"Say where a link would send a given visitor, and by which rule. It counts no click.", s.explain)
	add(s, "edit_link", gate.Editing, "Change a link for all of its visitors, at once. "+
		"Only the given fields change. Gives the link before and after.", s.edit)
	add(s, "delete_link", gate.Editing, "Delete a link for good: it stops working, "+
		"and its code can never be used again. To stop it for a while, disable it with edit_link.", s.remove)
}

type linkName struct {
	Code   string `json:"code" jsonschema:"What follows the domain in the short URL."`
	Domain string `json:"domain,omitempty" jsonschema:"The short URL's host. The default domain unless set."`
}

func (n linkName) ref() links.Ref { return links.Ref{Domain: n.Domain, Code: n.Code} }

// brief is a link without the settings that few have.
type brief struct {
	ShortURL string   `json:"short_url"`
	Code     string   `json:"code"`
	Domain   string   `json:"domain"`
	URL      string   `json:"url"`
	Title    string   `json:"title,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Campaign string   `json:"campaign,omitempty"`
	Status   string   `json:"status"`
	Clicks   *int64   `json:"clicks"`
	Reused   bool     `json:"reused,omitempty"`
}

func briefOf(v links.View) brief {
	return brief{v.ShortURL, v.Code, v.Domain, v.URL, v.Title, v.Tags, v.Campaign, v.Status, v.Clicks, v.Reused}
}

func briefsOf(views []links.View) []brief {
	briefs := make([]brief, len(views))
	for i, v := range views {
		briefs[i] = briefOf(v)
	}
	return briefs
}

type newLinks struct {
	Domain     string     `json:"domain,omitempty" jsonschema:"The short URL's host. The default domain unless set."`
	Tags       []string   `json:"tags,omitempty"`
	Campaign   string     `json:"campaign,omitempty" jsonschema:"A campaign's name. A new one is made on first use."`
	ExternalID string     `json:"external_id,omitempty" jsonschema:"The caller's own ID of the recipient."`
	ExpiresAt  *time.Time `json:"expires_at,omitempty" jsonschema:"When it stops working, in RFC 3339 with an offset."`
}

func (n newLinks) draft() links.Draft {
	d := links.Draft{Domain: n.Domain}
	d.Tags, d.Campaign, d.ExternalID, d.ExpiresAt = n.Tags, n.Campaign, n.ExternalID, n.ExpiresAt
	return d
}

func (s *Server) shorten(ctx context.Context, actor access.Actor, in struct {
	URL   string `json:"url" jsonschema:"The destination."`
	Code  string `json:"code,omitempty" jsonschema:"What is to follow the domain. Generated unless set."`
	Title string `json:"title,omitempty" jsonschema:"For the owner's lists. Visitors do not see it."`
	newLinks
}) (brief, error) {
	d := in.draft()
	d.URL, d.Code, d.Title = in.URL, in.Code, in.Title
	v, err := s.Links.Create(ctx, actor, d, "")
	return briefOf(v), err
}

type message struct {
	messages.Message
	Links []brief `json:"links"`
}

func (s *Server) shortenMessage(ctx context.Context, actor access.Actor, in struct {
	Text       string `json:"text" jsonschema:"Up to 10,000 characters."`
	OmitScheme bool   `json:"omit_scheme,omitempty" jsonschema:"Write the links without https://."`
	newLinks
}) (message, error) {
	draft := messages.Draft{Text: in.Text, OmitScheme: in.OmitScheme, Draft: in.draft()}
	m, err := s.Messages.Shorten(ctx, actor, draft, "")
	return message{m, briefsOf(m.Links)}, err
}

type paging struct {
	Limit  int    `json:"limit,omitempty" jsonschema:"From 1 to 100. 20 unless set."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before."`
}

func (p paging) request() (page.Request, error) {
	limit := cmp.Or(p.Limit, 20)
	return page.Request{Cursor: p.Cursor, Limit: limit}, problem.CheckRange("limit", int64(limit), 1, 100)
}

func (s *Server) findLinks(ctx context.Context, actor access.Actor, in struct {
	Q          string `json:"q,omitempty" jsonschema:"Words that must all be in the code, title, tags or destination; or a short URL."`
	Tag        string `json:"tag,omitempty"`
	Campaign   string `json:"campaign,omitempty"`
	Domain     string `json:"domain,omitempty"`
	ExternalID string `json:"external_id,omitempty"`
	Status     string `json:"status,omitempty" jsonschema:"active, scheduled, expired, used_up, disabled or blocked."`
	paging
}) (list page.Of[brief], err error) {
	request, err := in.request()
	if err != nil {
		return list, err
	}
	found, err := s.Search.List(ctx, actor, search.Filter{
		Q: in.Q, Tag: in.Tag, Campaign: in.Campaign, Domain: in.Domain, ExternalID: in.ExternalID, Status: in.Status,
	}, request)
	return page.Of[brief]{Items: briefsOf(found.Items), NextCursor: found.NextCursor, Partial: found.Partial}, err
}

func (s *Server) explain(ctx context.Context, actor access.Actor, in struct {
	linkName
	Country   string     `json:"country,omitempty" jsonschema:"Two letters, such as DE."`
	UserAgent string     `json:"user_agent,omitempty" jsonschema:"The browser's header, which gives the device and the system."`
	Language  string     `json:"language,omitempty" jsonschema:"Such as de-CH."`
	Query     string     `json:"query,omitempty" jsonschema:"The short URL's query."`
	At        *time.Time `json:"at,omitempty" jsonschema:"The visit's time, in RFC 3339 with an offset. Now unless set."`
}) (links.Explanation, error) {
	visit := links.Visit{
		Country: in.Country, UserAgent: in.UserAgent, Language: in.Language, Query: in.Query, At: in.At,
	}
	return s.Links.Explain(ctx, actor, in.ref(), visit, s.Places)
}

type trial struct {
	DryRun bool `json:"dry_run,omitempty" jsonschema:"Check it, say what would happen, and change nothing."`
}

type change struct {
	DryRun bool        `json:"dry_run"`
	Before links.View  `json:"before"`
	After  *links.View `json:"after"` // null for a deletion
}

type edit struct {
	linkName
	URL         *string   `json:"url,omitempty" jsonschema:"The new destination."`
	Title       *string   `json:"title,omitempty"`
	Tags        *[]string `json:"tags,omitempty" jsonschema:"All that it is to have."`
	Campaign    *string   `json:"campaign,omitempty"`
	Disabled    *bool     `json:"disabled,omitempty" jsonschema:"true stops it, and false lets it work again."`
	ExpiresAt   *string   `json:"expires_at,omitempty" jsonschema:"In RFC 3339 with an offset. An empty text means never."`
	FallbackURL *string   `json:"fallback_url,omitempty" jsonschema:"Where visitors go once it has ended."`
	trial
}

func (e *edit) apply(s *links.Settings) error {
	s.URL, s.Title, s.Campaign = *cmp.Or(e.URL, &s.URL), *cmp.Or(e.Title, &s.Title), *cmp.Or(e.Campaign, &s.Campaign)
	s.Tags, s.Disabled = slices.Clone(*cmp.Or(e.Tags, &s.Tags)), *cmp.Or(e.Disabled, &s.Disabled)
	s.FallbackURL = *cmp.Or(e.FallbackURL, &s.FallbackURL)
	if e.ExpiresAt == nil {
		return nil
	}
	s.ExpiresAt = nil
	if end, err := time.Parse(time.RFC3339, *e.ExpiresAt); err == nil {
		s.ExpiresAt = &end
	} else if *e.ExpiresAt != "" {
		return problem.Invalid("expires_at",
			"needs a time in RFC 3339 with an offset, such as 2030-01-31T18:00:00+01:00")
	}
	return nil
}

func (s *Server) edit(ctx context.Context, actor access.Actor, in edit) (change, error) {
	before, err := s.Links.Get(ctx, actor, in.ref())
	if err != nil {
		return change{}, err
	}
	after, err := s.Links.Edit(ctx, actor, in.ref(),
		links.Edit{Settings: in.apply, Disables: in.Disabled != nil && *in.Disabled, DryRun: in.DryRun})
	return change{in.DryRun, before, &after}, err
}

func (s *Server) remove(ctx context.Context, actor access.Actor, in struct {
	linkName
	trial
}) (change, error) {
	before, err := s.Links.Get(ctx, actor, in.ref())
	if err == nil && !in.DryRun {
		err = s.Links.Delete(ctx, actor, in.ref(), true)
	}
	return change{DryRun: in.DryRun, Before: before}, err
}

package shlink

import (
	"cmp"
	"context"
	"net/http"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
)

type shortURL struct {
	ShortCode        string   `json:"shortCode"`
	ShortURL         string   `json:"shortUrl"`
	LongURL          string   `json:"longUrl"`
	DateCreated      string   `json:"dateCreated"`
	VisitsSummary    *summary `json:"visitsSummary"` // null while ClickHouse is down
	Tags             []string `json:"tags"`
	Meta             meta     `json:"meta"`
	Domain           *string  `json:"domain"` // null for the default one
	Title            *string  `json:"title"`
	Crawlable        bool     `json:"crawlable"`
	ForwardQuery     bool     `json:"forwardQuery"`
	HasRedirectRules bool     `json:"hasRedirectRules"`
}

type meta struct {
	ValidSince *string `json:"validSince"`
	ValidUntil *string `json:"validUntil"`
	MaxVisits  *int64  `json:"maxVisits"`
}

func showLink(v links.View, defaultDomain string) shortURL {
	shown := shortURL{
		ShortCode: v.Code, ShortURL: v.ShortURL, LongURL: v.URL, DateCreated: v.CreatedAt.Format(atom),
		Tags: v.Tags, Meta: meta{showTime(v.StartsAt), showTime(v.ExpiresAt), v.MaxClicks}, Title: orNull(v.Title),
		ForwardQuery: v.ForwardQuery, HasRedirectRules: len(v.Rules) > 0,
		Crawlable: true, // the edge's robots.txt allows every link
	}
	if v.Clicks != nil {
		shown.VisitsSummary = new(summarise(*v.Clicks, *v.Bots))
	}
	if v.Domain != defaultDomain {
		shown.Domain = &v.Domain
	}
	return shown
}

func (c *call) show(v links.View, err error) (shortURL, error) {
	if err != nil {
		return shortURL{}, err
	}
	return showLink(v, c.Domains.DefaultName()), nil
}

func (c *call) getLink(ctx context.Context) (shortURL, error) {
	return c.show(c.Links.Get(ctx, c.actor, c.link()))
}

func (c *call) deleteLink(ctx context.Context) (reply, error) {
	return reply{status: http.StatusNoContent}, c.Links.Delete(ctx, c.actor, c.link(), true)
}

// linkFields has the members that a create and an edit share.
type linkFields struct {
	LongURL      *string         `json:"longUrl"`
	ValidSince   given[moment]   `json:"validSince"`
	ValidUntil   given[moment]   `json:"validUntil"`
	MaxVisits    given[int64]    `json:"maxVisits"`
	Tags         given[[]string] `json:"tags"`
	Title        given[string]   `json:"title"`
	ForwardQuery *bool           `json:"forwardQuery"`
	// The web client sends the link's own with every edit.
	Domain string `json:"domain"`
	// Clients of Shlink 3 send this, mostly with nulls.
	DeviceLongURLs map[string]string `json:"deviceLongUrls"`
	// These two change no redirect, and have no effect.
	Crawlable   bool `json:"crawlable"`
	ValidateURL bool `json:"validateUrl"`
}

func (e *linkFields) check() error {
	for _, destination := range e.DeviceLongURLs {
		if destination != "" {
			return problem.Invalid("deviceLongUrls", "is not supported; set the link's redirect-rules")
		}
	}
	if e.MaxVisits.value != nil && *e.MaxVisits.value < 1 {
		return problem.Invalid("maxVisits", "must be 1 or more; null means no limit")
	}
	return nil
}

// apply sets the members that were given.
func (e *linkFields) apply(s *links.Settings) {
	s.URL = *cmp.Or(e.LongURL, &s.URL)
	s.ForwardQuery = *cmp.Or(e.ForwardQuery, &s.ForwardQuery)
	e.Title.assign(&s.Title)
	e.Tags.assign(&s.Tags)
	e.MaxVisits.assign(&s.MaxClicks)
	if e.ValidSince.set {
		s.StartsAt = e.ValidSince.value.orNil()
	}
	if e.ValidUntil.set {
		s.ExpiresAt = e.ValidUntil.value.orNil()
	}
}

func (c *call) editLink(ctx context.Context) (shortURL, error) {
	e, err := decode[linkFields](c)
	if err := cmp.Or(err, e.check()); err != nil {
		return shortURL{}, err
	}
	if err := c.staysOn(ctx, e.Domain); err != nil {
		return shortURL{}, err
	}
	return c.show(c.edit(ctx, e.apply))
}

// staysOn refuses a domain in an edit's body that is not the one of the route's link.
func (c *call) staysOn(ctx context.Context, domain string) error {
	if domain == "" {
		return nil
	}
	own, err := c.domainName(ctx, c.link().Domain)
	if err != nil {
		return err
	}
	named, err := c.domainName(ctx, domain)
	if problem.Is(err, problem.KindNotFound) || err == nil && named != own {
		return problem.Invalid("domain", "cannot be changed; the query's domain says which link is meant")
	}
	return err
}

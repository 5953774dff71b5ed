package yourls

import (
	"context"
	"net/url"
	"strings"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
)

// followedVersion is the release of YOURLS whose API this follows.
const followedVersion = "1.10.0"

func (c *call) version(context.Context) (answer, error) {
	return answer{Version: followedVersion, simple: followedVersion}, nil
}

func (c *call) shorten(ctx context.Context) (answer, error) {
	draft := links.Draft{Code: c.form.Get("keyword"), Domain: c.form.Get("domain")}
	draft.URL, draft.Title = c.form.Get("url"), c.form.Get("title")
	v, err := c.Links.Create(ctx, c.actor, draft, "")
	return answer{
		Status: "success", ShortURL: v.ShortURL, Title: &v.Title, simple: v.ShortURL,
		Made: &made{Keyword: v.Code, URL: v.URL, Title: v.Title, Date: v.CreatedAt.Format(time.DateTime)},
	}, err
}

func (c *call) expand(ctx context.Context) (answer, error) {
	v, err := c.named(ctx)
	return answer{Keyword: v.Code, ShortURL: v.ShortURL, LongURL: v.URL, Title: &v.Title, simple: v.URL}, err
}

func (c *call) linkStats(ctx context.Context) (answer, error) {
	v, err := c.named(ctx)
	return answer{Link: new(show(v))}, err
}

func show(v links.View) link {
	created := v.CreatedAt.Format(time.DateTime)
	return link{ShortURL: v.ShortURL, URL: v.URL, Title: v.Title, Timestamp: created, Clicks: v.Clicks}
}

// named returns the link of the parameter shorturl, which is a code or a whole short URL.
func (c *call) named(ctx context.Context) (links.View, error) {
	ref := links.Ref{Domain: c.form.Get("domain"), Code: c.form.Get("shorturl")}
	if ref.Code == "" {
		return links.View{}, problem.Invalid("shorturl", "is required")
	}
	if strings.Contains(ref.Code, "://") {
		u, err := url.Parse(ref.Code)
		if err != nil || u.Host == "" {
			return links.View{}, problem.Invalid("shorturl", "must be a keyword or a short URL")
		}
		ref = links.Ref{Domain: u.Host, Code: strings.TrimPrefix(u.Path, "/")}
	}
	return c.Links.Get(ctx, c.actor, ref)
}

package peers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pipit/control/internal/links"
	"pipit/control/internal/links/shlinkrule"
	"pipit/control/internal/transfer/layout"
)

var shlink = service{
	name: "Shlink", flag: "shlink", example: "https://shlink.example", header: "X-Api-Key",
	apiPath: regexp.MustCompile(`(/rest(/v\d)?)?/*$`),
}

type shortURL struct {
	ShortCode, ShortURL, LongURL, Title string
	Domain                              string // empty for the default one
	Tags                                []string
	DateCreated                         moment
	ForwardQuery                        bool
	HasRedirectRules                    *bool             // from Shlink 4.3 on
	DeviceLongURLs                      map[string]string // before Shlink 4
	VisitsSummary                       *struct{ Total, NonBots, Bots int64 }
	Meta                                struct {
		ValidSince, ValidUntil moment
		MaxVisits              int64
	}
}

type shlinkReader struct{ *export }

// Shlink writes the server's domains, and its links with their rules, limits and counts of visits.
func Shlink(ctx context.Context, account Account, w io.Writer) error {
	return account.export(shlink, w, func(e *export) error {
		r := shlinkReader{e}
		if err := r.domains(ctx); err != nil {
			return err
		}
		return r.shortURLs(ctx)
	})
}

func (r *shlinkReader) domains(ctx context.Context) error {
	type redirects struct{ BaseURLRedirect, InvalidShortURLRedirect string }
	found, err := get[struct {
		Domains struct {
			DefaultRedirects redirects
			Data             []struct {
				Domain    string
				Redirects redirects
			}
		}
	}](ctx, r.reader, "rest/v3/domains", nil)
	for _, d := range found.Domains.Data {
		line, general := layout.DomainLine{Type: "domain"}, found.Domains.DefaultRedirects
		line.Name, line.RootURL = d.Domain, cmp.Or(d.Redirects.BaseURLRedirect, general.BaseURLRedirect)
		line.NotFoundURL = cmp.Or(d.Redirects.InvalidShortURLRedirect, general.InvalidShortURLRedirect)
		if strings.Contains(line.RootURL+line.NotFoundURL, "{") {
			r.Note(d.Domain + ": its redirects have placeholders, and do not carry over")
		} else if line.RootURL+line.NotFoundURL != "" {
			err = cmp.Or(err, r.out.Encode(line))
		}
	}
	return err
}

// shortURLs pages by code. A link that is made meanwhile then only repeats another, and a deleted one can hide one.
func (r *shlinkReader) shortURLs(ctx context.Context) error {
	seen, first, latest := map[uint64]bool{}, int64(0), int64(0)
	for number, last := 1, 1; number <= last; number++ {
		page, err := get[struct {
			ShortURLs *struct {
				Data       []shortURL
				Pagination struct {
					PagesCount int
					TotalItems int64
				}
			}
		}](ctx, r.reader, "rest/v3/short-urls",
			url.Values{"page": {fmt.Sprint(number)}, "itemsPerPage": {"500"}, "orderBy": {"shortCode-ASC"}})
		if err != nil {
			return err
		}
		if page.ShortURLs == nil {
			return r.foreign()
		}
		counts := page.ShortURLs.Pagination
		if counts.TotalItems < latest {
			return r.changed(latest, counts.TotalItems)
		}
		first, latest, last = cmp.Or(first, counts.TotalItems), counts.TotalItems, counts.PagesCount
		for _, u := range page.ShortURLs.Data {
			if name := xxhash.Sum64String(u.ShortURL); !seen[name] {
				seen[name], err = true, r.write(ctx, &u)
			}
			if err != nil {
				return err
			}
		}
		r.Progress("downloading", r.links, latest)
	}
	if r.links < first {
		return r.changed(first, r.links)
	}
	return nil
}

func (r *shlinkReader) write(ctx context.Context, u *shortURL) error {
	d := links.Draft{Code: u.ShortCode}
	d.URL, d.Title, d.Tags, d.CreatedAt, d.ForwardQuery = u.LongURL, u.Title, u.Tags, u.DateCreated.at, u.ForwardQuery
	d.StartsAt, d.ExpiresAt, d.MaxClicks = u.Meta.ValidSince.at, u.Meta.ValidUntil.at, u.Meta.MaxVisits
	if visits := u.VisitsSummary; visits != nil {
		d.Clicks, d.Bots = visits.NonBots, visits.Bots
		d.Spent = min(d.MaxClicks, visits.Total) // there, bots spend the limit too
	} else if d.MaxClicks > 0 {
		d.Disabled = true
		r.Note(u.ShortURL + ": has a click limit that may be used up, so it is imported disabled")
	}
	rules, err := r.rules(ctx, u)
	if err != nil {
		return err
	}
	for i, rule := range rules {
		own, err := rule.Translate()
		if err != nil {
			r.Note(fmt.Sprintf("%s: rule %d is left out, since %v", u.ShortURL, i+1, err))
			continue
		}
		d.Rules = append(d.Rules, own)
	}
	return r.link(u.ShortURL, d)
}

func (r *shlinkReader) rules(ctx context.Context, u *shortURL) (rules []shlinkrule.Rule, err error) {
	for _, device := range slices.Sorted(maps.Keys(u.DeviceLongURLs)) {
		if longURL := u.DeviceLongURLs[device]; longURL != "" {
			on := shlinkrule.Condition{Type: "device", MatchValue: &device}
			rules = append(rules, shlinkrule.Rule{LongURL: longURL, Conditions: []shlinkrule.Condition{on}})
		}
	}
	if u.DeviceLongURLs != nil || u.HasRedirectRules != nil && !*u.HasRedirectRules {
		return rules, nil
	}
	query := url.Values{}
	if u.Domain != "" {
		query.Set("domain", u.Domain)
	}
	path := (&url.URL{Path: "rest/v3/short-urls/" + u.ShortCode + "/redirect-rules"}).EscapedPath()
	found, err := get[struct{ RedirectRules []shlinkrule.Rule }](ctx, r.reader, path, query)
	slices.SortStableFunc(found.RedirectRules, func(a, b shlinkrule.Rule) int { return a.Priority - b.Priority })
	return found.RedirectRules, err
}

package shlink

import (
	"context"

	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/problem"
)

// defaultKeyword stands for the default domain.
const defaultKeyword = "DEFAULT"

// domainName returns the registered name of a domain that the caller can use.
func (c *call) domainName(ctx context.Context, name string) (string, error) {
	if name == defaultKeyword {
		name = ""
	}
	d, err := c.Domains.Find(ctx, c.actor, name)
	if err != nil {
		return "", err
	}
	return d.Name, nil
}

type redirects struct {
	BaseURL         given[string] `json:"baseUrlRedirect"`
	Regular404      given[string] `json:"regular404Redirect"`
	InvalidShortURL given[string] `json:"invalidShortUrlRedirect"`
}

func redirectsOf(s domains.Settings) redirects {
	notFound := given[string]{value: orNull(s.NotFoundURL)}
	return redirects{given[string]{value: orNull(s.RootURL)}, notFound, notFound}
}

type domain struct {
	Domain    string    `json:"domain"`
	IsDefault bool      `json:"isDefault"`
	Redirects redirects `json:"redirects"`
}

type domainList struct {
	Domains struct {
		Data []domain `json:"data"`
		// Always nulls: no domain of Pipit's takes its redirects from elsewhere.
		DefaultRedirects redirects `json:"defaultRedirects"`
	} `json:"domains"`
}

func (c *call) listDomains(ctx context.Context) (answer domainList, err error) {
	all, err := c.Domains.List(ctx, c.actor)
	for _, d := range all {
		answer.Domains.Data = append(answer.Domains.Data, domain{d.Name, d.Default, redirectsOf(d.Settings)})
	}
	return answer, err
}

func (c *call) setRedirects(ctx context.Context) (redirects, error) {
	wanted, err := decode[struct {
		Domain string `json:"domain"`
		redirects
	}](c)
	if err != nil {
		return redirects{}, err
	}
	c.name = wanted.Domain
	if c.name == "" {
		return redirects{}, problem.Invalid("domain", "is required")
	}
	changed, err := c.Domains.Update(ctx, c.actor, c.name, func(s *domains.Settings) error {
		wanted.BaseURL.assign(&s.RootURL)
		before := s.NotFoundURL // which the web client sends again for a field that its user left alone
		wanted.InvalidShortURL.assign(&s.NotFoundURL)
		if other := wanted.Regular404.orZero(); wanted.Regular404.set && other != s.NotFoundURL && other != before {
			return problem.Invalid("regular404Redirect",
				"must be the same as invalidShortUrlRedirect: Pipit has one redirect for all unknown paths")
		}
		return nil
	})
	return redirectsOf(changed.Settings), err
}

package transfer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/layout"
)

// publicShorteners have domains that their users cannot point elsewhere.
var publicShorteners = strings.Fields("bit.ly bitly.com j.mp amzn.to dub.sh dub.link git.new rebrand.ly rb.gy " +
	"short.gy kutt.it sink.cool tinyurl.com tiny.cc t.ly t.co is.gd v.gd cutt.ly ow.ly buff.ly goo.gl lnkd.in")

// warn tells where a domain will not serve its links as their source did.
func (r *registrar) warn(records []layout.Record, here map[string]domains.View) {
	for _, record := range records {
		name := cmp.Or(record.Domain.Name, r.defaultDomain)
		within := func(public string) bool { return strings.HasSuffix("."+name, "."+public) }
		if slices.ContainsFunc(publicShorteners, within) {
			r.note(record.Line, "%s belongs to a public shortener, so it cannot be yours to serve: "+
				"its links are stored here, but their visitors still reach that service", name)
		}
		have, exists := here[name]
		if exists && record.Link != nil && record.Domain.CaseInsensitive && !have.CaseInsensitive {
			r.note(record.Line, "the file's source ignores case, but the domain %s minds it and keeps that rule; "+
				"a code works only as the file spells it", name)
		}
	}
}

// finishDomains gives the domains, once they are registered, what else the file says about them.
func (r *registrar) finishDomains(ctx context.Context, found contents) error {
	here, err := r.list(ctx)
	if err != nil {
		return err
	}
	r.warn(found.domains, here)
	for _, record := range found.roots {
		name, url := cmp.Or(record.Domain.Name, r.defaultDomain), location(record.Domain.RootURL)
		have := here[name]
		var err error
		switch {
		case have.RootURL == url:
			continue
		case have.RootURL != "":
			err = problem.Conflict("", "it leads to %s already, and is left as it is", have.RootURL)
		default:
			err = r.registry.SetDomain(ctx, name, domains.Settings{RootURL: url})
		}
		if err == nil {
			have.RootURL = url
			here[name] = have
			r.note(record.Line, "the link with no code becomes the root_url of %s", name)
		}
		if err := r.refusal(record, "root_url of "+name, err); err != nil {
			return err
		}
	}
	return nil
}

package redirect

import (
	"pipit/edge/internal/resolve"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// candidate is a link that a path may mean.
type candidate struct {
	linkkey.Candidate
	preview bool
}

func candidates(v *visit) (all []candidate) {
	if v.domain == nil {
		return nil
	}
	path := string(v.path)
	var forwarded []candidate
	for _, c := range linkkey.Candidates(path, v.domain.CaseInsensitive) {
		if c.Rest == "" {
			all = append(all, candidate{Candidate: c})
		} else if behaviour.StaysBelow(c.Rest) {
			forwarded = append(forwarded, candidate{Candidate: c})
		}
	}
	// A stored news+ comes before the preview of news.
	for _, c := range linkkey.Previewed(path, v.domain.CaseInsensitive) {
		all = append(all, candidate{c, true})
	}
	return append(all, forwarded...)
}

func (c *candidate) takes(e *resolve.Entry) bool { return e != nil && (c.Rest == "" || e.Forwards()) }

// match is the link that a path means. Its entry is nil if there is none.
type match struct {
	candidate
	entry *resolve.Entry
}

// match returns the first candidate that exists. An error means that the edge cannot tell which that is.
func (h *Handler) match(v *visit, all []candidate) (match, error) {
	// Only the path's first meaning needs no proof that another is absent.
	if len(all) > 0 && all[0].Rest == "" {
		e, err := h.Resolver.Find(v.domain, all[0].Code, false)
		if err == nil && e != nil {
			return match{all[0], e}, nil
		}
	}
	unconfirmed := h.Feed.Confirm()
	if domain := h.Feed.Domains().Find(text(v.host)); domain != v.domain {
		v.domain = domain
		all = candidates(v)
	}
	for _, c := range all {
		e, err := h.Resolver.Find(v.domain, c.Code, unconfirmed != nil)
		if c.takes(e) {
			return match{c, e}, nil
		}
		// While this one may exist, a later one could be the wrong link. With control away the feed as last
		// applied must do to rule it out, or no path would be forwarded.
		if err != nil && (unconfirmed == nil || h.Resolver.MayExist(v.domain, c.Code)) {
			return match{}, err
		}
	}
	return match{}, unconfirmed
}

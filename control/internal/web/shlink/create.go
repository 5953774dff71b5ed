package shlink

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/destination"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
	"pipit/control/internal/web/gate"
)

// maxCandidates is how many links with the same words findIfExists looks through.
const maxCandidates = 1000

type createRequest struct {
	linkFields
	CustomSlug      string      `json:"customSlug"`
	PathPrefix      string      `json:"pathPrefix"`
	FindIfExists    bool        `json:"findIfExists"`
	ShortCodeLength json.Number `json:"shortCodeLength"` // the web client sends a string
}

func (w *createRequest) draft() (d links.Draft, err error) {
	if w.LongURL == nil {
		return d, problem.Invalid("longUrl", "is required")
	}
	d = links.Draft{Code: w.PathPrefix + w.CustomSlug, Domain: w.Domain, Reuse: new(false)}
	if w.CustomSlug == "" {
		length, err := cmp.Or(w.ShortCodeLength, "0").Int64()
		if err != nil || length < 0 || length > math.MaxInt8 {
			return d, problem.Invalid("shortCodeLength", "must be a whole number from 4 to 10")
		}
		d.Code, d.CodePrefix, d.CodeLength = "", w.PathPrefix, int(length)
	}
	d.ForwardQuery = true // Shlink's default, which is not Pipit's
	w.apply(&d.Settings)
	return d, w.check()
}

func (c *call) createLink(ctx context.Context) (shortURL, error) {
	wanted, err := decode[createRequest](c)
	if err != nil {
		return shortURL{}, err
	}
	return c.create(ctx, &wanted)
}

func (c *call) shorten(ctx context.Context) (reply, error) {
	if _, err := c.either("format", "json", "txt"); err != nil {
		return reply{}, err
	}
	wanted := linkFields{LongURL: orNull(c.query.Get("longUrl")), Domain: c.query.Get("domain")}
	made, err := c.create(ctx, &createRequest{linkFields: wanted})
	if c.wantsText() {
		return asText(http.StatusOK, made.ShortURL), err
	}
	return asJSON(http.StatusOK, "application/json", made), err
}

func (c *call) create(ctx context.Context, wanted *createRequest) (shortURL, error) {
	draft, err := wanted.draft()
	if err != nil {
		return shortURL{}, err
	}
	if wanted.FindIfExists {
		if err := gate.Reading.Check(c.actor); err != nil { // the answer can show a link that someone else made
			return shortURL{}, err
		}
		if v, found, err := c.findExisting(ctx, draft); found || err != nil {
			return c.show(v, err)
		}
	}
	v, err := c.Links.Create(ctx, c.actor, draft, "")
	if problem.Is(err, problem.KindConflict) {
		f := newFailure(http.StatusBadRequest, err.Error()).of("non-unique-slug", "Invalid custom slug")
		f.CustomSlug, f.Domain = draft.Code, draft.Domain
		return shortURL{}, f
	}
	return c.show(v, err)
}

// findExisting returns the newest link that does what the draft asks for. It leaves bad input for Create to name.
func (c *call) findExisting(ctx context.Context, draft links.Draft) (v links.View, found bool, err error) {
	u, err := destination.Parse(draft.URL)
	if err != nil {
		return v, false, nil
	}
	draft.URL = u.Location
	candidates, err := c.candidates(ctx, draft)
	if problem.Is(err, problem.KindNotFound) {
		return v, false, nil
	}
	i := slices.IndexFunc(candidates, func(v links.View) bool { return serves(v, draft) })
	if err != nil || i < 0 {
		return v, false, err
	}
	// The policy may have changed since the link was made.
	return candidates[i], true, c.Safety.Check(ctx, c.actor.Workspace, safety.Use{Field: "url", URL: u})
}

func (c *call) candidates(ctx context.Context, draft links.Draft) ([]links.View, error) {
	if draft.Code != "" {
		v, err := c.Links.Get(ctx, c.actor, links.Ref{Domain: draft.Domain, Code: draft.Code})
		return []links.View{v}, err
	}
	domain, err := c.domainName(ctx, draft.Domain)
	if err != nil {
		return nil, err
	}
	const longestSearch = 500
	filter := search.Filter{Q: draft.URL[:min(len(draft.URL), longestSearch)], Domain: domain}
	return c.Search.First(ctx, c.actor, filter, maxCandidates)
}

func serves(v links.View, draft links.Draft) bool {
	same := func(a, b *time.Time) bool {
		return a == b || a != nil && b != nil && a.Equal(b.Truncate(time.Microsecond))
	}
	personal := v.ExternalID != "" && draft.Code == "" // its clicks count as one recipient's
	return !personal && v.URL == draft.URL && strings.HasPrefix(v.Code, draft.CodePrefix) &&
		v.ForwardQuery == draft.ForwardQuery && hasTags(v, draft.Tags, true) &&
		!v.Disabled && !v.Protected && v.Blocked == "" && *cmp.Or(v.MaxClicks, new(int64)) == draft.MaxClicks &&
		same(v.StartsAt, draft.StartsAt) && same(v.ExpiresAt, draft.ExpiresAt)
}

package links

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/postgres"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// View is a link as the API shows it.
type View struct {
	Code             string               `json:"code"`
	Domain           string               `json:"domain"`
	ShortURL         string               `json:"short_url"`
	URL              string               `json:"url"`
	Title            string               `json:"title"`
	Tags             []string             `json:"tags" nullable:"false"`
	Campaign         string               `json:"campaign"`
	ExternalID       string               `json:"external_id"`
	Status           string               `json:"status" enum:"active,scheduled,expired,used_up,disabled,blocked,deleted"`
	Disabled         bool                 `json:"disabled"`
	StartsAt         *time.Time           `json:"starts_at"`
	ExpiresAt        *time.Time           `json:"expires_at"`
	FallbackURL      string               `json:"fallback_url"`
	MaxClicks        *int64               `json:"max_clicks"`
	Spent            int64                `json:"spent" doc:"How much of max_clicks is used."`
	Protected        bool                 `json:"protected" doc:"It has a password."`
	ConfirmPage      bool                 `json:"confirm_page"`
	RedirectStatus   int                  `json:"redirect_status"`
	ForwardQuery     bool                 `json:"forward_query"`
	ForwardPath      bool                 `json:"forward_path"`
	TrackConversions bool                 `json:"track_conversions"`
	Rules            []behaviour.Rule     `json:"rules" nullable:"false"`
	RateLimit        *behaviour.RateLimit `json:"rate_limit,omitempty"`
	Blocked          string               `json:"blocked,omitempty" doc:"Why it is held as harmful."`
	Health           *Health              `json:"health,omitempty" readOnly:"true" doc:"Of a live link, if its workspace has health checks."`
	Archived         bool                 `json:"archived" doc:"Its body is in cold storage. It works as any other link."`
	Clicks           *int64               `json:"clicks" doc:"By people, with imports. Null while ClickHouse is down."`
	Bots             *int64               `json:"bots" doc:"Null while ClickHouse is down."`
	Gone             int64                `json:"gone" doc:"Visits that got 410. They are neither clicks nor bots."`
	Version          uint32               `json:"version"`
	CreatedBy        string               `json:"created_by"`
	CreatedAt        time.Time            `json:"created_at"`
	UpdatedAt        time.Time            `json:"updated_at"`
	Reused           bool                 `json:"reused,omitempty" doc:"In the answer to a create: the link was there already."`
	// Differs is set by creates alone.
	Differs []string `json:"differs,omitempty" doc:"Where a link that was there already is not as the create asks."`
	// Options brings in each option that has no field above. Those above hide theirs, to show their defaults too.
	behaviour.Options
}

// conceal drops what a create cannot have told its caller: the link's labels, its maker and its visits.
func (v *View) conceal() {
	v.Title, v.Tags, v.Campaign, v.ExternalID, v.CreatedBy = "", []string{}, "", "", ""
	v.Clicks, v.Bots, v.Gone, v.Spent, v.Health = nil, nil, 0, 0, nil
}

// ETag changes with each edit, and not with clicks.
func (v View) ETag() string { return versionTag(v.Version) }

func versionTag(version uint32) string { return `"` + strconv.FormatUint(uint64(version), 10) + `"` }

// Views describes links, with their clicks unless ClickHouse is down.
func (s *Service) Views(ctx context.Context, links []*Link) ([]View, error) {
	if len(links) == 0 {
		return nil, nil
	}
	var totals []analytics.Total
	err := s.clicks.Briefly(ctx, func(ctx context.Context) (err error) {
		totals, err = s.clicks.Totals(ctx, Keys(links))
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.viewsWith(ctx, links, totals)
}

// CountedViews is Views for a caller that needs the clicks, and would rather wait or fail.
func (s *Service) CountedViews(ctx context.Context, links []*Link) ([]View, error) {
	totals, err := s.clicks.Totals(ctx, Keys(links))
	if err != nil {
		return nil, err
	}
	return s.viewsWith(ctx, links, totals)
}

// viewsWith takes nil for totals that are unknown.
func (s *Service) viewsWith(ctx context.Context, links []*Link, totals []analytics.Total) ([]View, error) {
	gone, err := s.clicks.Gone(ctx, Keys(links))
	if err != nil {
		return nil, err
	}
	views := make([]View, len(links))
	for i, l := range links {
		views[i], err = s.uncounted(ctx, l)
		if err != nil {
			return nil, err
		}
		views[i].Clicks, views[i].Bots = nil, nil
		if totals != nil {
			views[i].Clicks = new(l.Imported.Clicks + totals[i].Clicks)
			views[i].Bots = new(l.Imported.Bots + totals[i].Bots)
		}
		views[i].Gone += gone[i]
	}
	return views, s.addHealth(ctx, links, views)
}

// ViewsOf describes the links of keys that the caller has from the database.
func (s *Service) ViewsOf(ctx context.Context, keys []linkkey.Key) ([]View, error) {
	found, err := s.Load(ctx, keys)
	if err != nil {
		return nil, err
	}
	linkAt := func(k linkkey.Key) *Link { return cmp.Or(found[k], &Link{Key: k, Deleted: true}) }
	return s.Views(ctx, column(keys, linkAt))
}

func (s *Service) view(ctx context.Context, l *Link) (View, error) {
	views, err := s.Views(ctx, []*Link{l})
	if err != nil {
		return View{}, err
	}
	return views[0], nil
}

// uncounted describes a link without asking for its clicks.
func (s *Service) uncounted(ctx context.Context, l *Link) (View, error) {
	d, err := s.domains.ByID(ctx, l.Domain)
	if err != nil {
		return View{}, err
	}
	return View{
		Code: l.Spelled(), Domain: d.Name, ShortURL: d.ShortURL(l.Spelled()),
		URL: l.URL, Title: l.Title, Tags: append([]string{}, l.Tags...), Campaign: l.Campaign, ExternalID: l.ExternalID,
		Status: l.Status(time.Now()), Disabled: l.Disabled, StartsAt: l.StartsAt, ExpiresAt: l.ExpiresAt,
		MaxClicks: postgres.Null(l.MaxClicks), Spent: l.Spent, Protected: l.PasswordHash != "",
		FallbackURL: l.FallbackURL, ConfirmPage: l.ConfirmPage,
		RedirectStatus: l.Options.Status(), ForwardQuery: l.ForwardQuery, ForwardPath: l.ForwardPath,
		TrackConversions: l.TrackConversions,
		Rules:            append([]behaviour.Rule{}, behaviour.WithIDs(l.Rules)...),
		RateLimit:        l.RateLimit, Blocked: l.Blocked, Archived: l.archive != 0,
		Options: l.Options, Version: l.Version,
		Clicks: new(l.Imported.Clicks), Bots: new(l.Imported.Bots), Gone: l.Imported.Gone,
		CreatedBy: l.CreatedBy, CreatedAt: l.CreatedAt, UpdatedAt: *cmp.Or(l.UpdatedAt, &l.CreatedAt),
	}, nil
}

package apps

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
)

// Service is safe for concurrent use.
type Service struct {
	Links   *links.Service
	Domains *domains.Registry
}

// AppLink is a link's routing, and what its domain's association files do with it.
type AppLink struct {
	ShortURL string `json:"short_url"`
	Routing
	Files []FileCheck `json:"files" nullable:"false"`
}

// Get describes a link's way into apps.
func (s Service) Get(ctx context.Context, actor access.Actor, ref links.Ref) (AppLink, error) {
	view, err := s.Links.Get(ctx, actor, ref)
	if err != nil {
		return AppLink{}, err
	}
	domain, err := s.Domains.Get(ctx, actor, view.Domain)
	routing := routingOf(view.URL, view.Rules)
	secure := strings.HasPrefix(view.ShortURL, "https:")
	return AppLink{view.ShortURL, routing, []FileCheck{
		checkFile("apple_app_site_association", domain.AppleApps, secure, appleApps("/"+view.Code)),
		checkFile("assetlinks", domain.AndroidApps, secure, androidApps(routing.Android.StoreURL)),
	}}, err
}

// Update changes a link's routing through edit, which may run more than once.
func (s Service) Update(
	ctx context.Context, actor access.Actor, ref links.Ref, edit func(*Routing) error,
) (AppLink, error) {
	var fields map[string]string
	_, err := s.Links.Edit(ctx, actor, ref, links.Edit{Settings: func(settings *links.Settings) error {
		routing := routingOf(settings.URL, settings.Rules)
		err := cmp.Or(edit(&routing), routing.write(settings))
		fields = routing.fields(settings.Rules)
		return err
	}})
	if refusal, ok := errors.AsType[*problem.Error](err); ok && fields[refusal.Field] != "" {
		refusal.Field = fields[refusal.Field]
	}
	if err != nil {
		return AppLink{}, err
	}
	return s.Get(ctx, actor, ref)
}

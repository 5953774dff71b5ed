package domains

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/certificates"
	"pipit/control/internal/codes"
	"pipit/control/internal/destination"
	"pipit/control/internal/dnsrecords"
	"pipit/control/internal/plumbing/etag"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
	"pipit/shared/wire"
)

// maxAssociationBytes is Apple's limit on its file.
const maxAssociationBytes = 128 << 10

// Settings are what can change about a domain.
type Settings struct {
	Shared      bool            `json:"shared" required:"false" doc:"Every workspace may make links on it. Only the operator sets this."`
	RootURL     string          `json:"root_url,omitempty" doc:"Where / leads."`
	NotFoundURL string          `json:"not_found_url,omitempty" doc:"Where unknown codes lead."`
	CutoverURL  string          `json:"cutover_url,omitempty" doc:"The old service. Unknown codes are sent on to it with their path and query."`
	CodeLength  int             `json:"code_length,omitempty" minimum:"4" maximum:"10" doc:"The least length of its generated codes. They grow before a guess could hit. --code-length unless set."`
	AppleApps   json.RawMessage `json:"apple_app_site_association,omitempty" doc:"Served at /.well-known/apple-app-site-association."`
	AndroidApps json.RawMessage `json:"assetlinks,omitempty" doc:"Served at /.well-known/assetlinks.json."`
}

// ETag changes with the settings.
func (s Settings) ETag() string { return etag.Of(s) }

// View is a domain as the API shows it.
type View struct {
	Name            string    `json:"name"`
	Default         bool      `json:"default" doc:"The host of --base-url."`
	CaseInsensitive bool      `json:"case_insensitive"`
	Managed         bool      `json:"managed" doc:"The caller may change it."`
	CreatedAt       time.Time `json:"created_at"`
	Settings
	Blocked map[string]string `json:"blocked,omitempty" doc:"Why a redirect does not work at present, by its field."`

	Certificate certificates.Certificate `json:"certificate"`
	DNS         *dnsrecords.DNSReport    `json:"dns,omitempty" doc:"With ?dns=true, for a name that DNS can have."`
}

func (d *Domain) settings() Settings {
	return Settings{d.Shared, d.RootURL, d.NotFoundURL, d.CutoverURL, d.CodeLength, d.AppleApps, d.AndroidApps}
}

func (r *Registry) view(d *Domain, actor access.Actor) View {
	return View{
		Name: d.Name, Default: d.Default, CaseInsensitive: d.CaseInsensitive, Managed: d.ManagedBy(actor),
		CreatedAt: d.CreatedAt, Settings: d.settings(), Certificate: r.hosting.Certificates.Of(d.Name),
		Blocked: d.Blocked,
	}
}

// List returns the domains that the actor can use, by name.
func (r *Registry) List(ctx context.Context, actor access.Actor) ([]View, error) {
	err := r.Reload(ctx)
	var views []View
	for _, d := range r.table.Load().all {
		if d.openTo(actor) {
			views = append(views, r.view(d, actor))
		}
	}
	return views, err
}

// Get describes one domain.
func (r *Registry) Get(ctx context.Context, actor access.Actor, name string) (View, error) {
	if err := r.Reload(ctx); err != nil {
		return View{}, err
	}
	d, err := r.Find(ctx, actor, name)
	if err != nil {
		return View{}, err
	}
	return r.view(d, actor), nil
}

// check returns the wanted settings of d in their stored form.
func (r *Registry) check(ctx context.Context, actor access.Actor, d *Domain,
	wanted Settings) (stored wire.DomainSettings, err error) {
	switch {
	case wanted.Shared != d.Shared && !actor.Has(access.Operator):
		return stored, problem.Forbidden("only the operator may share a domain")
	case d.Default && !wanted.Shared:
		return stored, problem.Invalid("shared", "the default domain is always shared")
	case d.Shared && !wanted.Shared:
		return stored, problem.Invalid("shared",
			"cannot be taken back, since other workspaces may have links on the domain")
	case wanted.NotFoundURL != "" && wanted.CutoverURL != "":
		return stored, problem.Invalid("cutover_url",
			"cannot be set together with not_found_url: both say where unknown codes go")
	case strings.ContainsAny(wanted.CutoverURL, "?#"):
		return stored, problem.Invalid("cutover_url",
			"cannot have a query or a fragment, since the visit's path is added to it")
	}
	if err := codes.CheckLength(wanted.CodeLength); err != nil {
		return stored, err
	}
	stored = wire.DomainSettings{
		RootURL: wanted.RootURL, NotFoundURL: wanted.NotFoundURL, CutoverURL: wanted.CutoverURL,
	}
	var uses []safety.Use
	for _, field := range redirectsOf(&stored) {
		if *field.url == "" {
			continue
		}
		u, err := destination.Parse(*field.url)
		if err != nil {
			return stored, problem.Invalid(field.name, "%v", err)
		}
		if r.Serving(u) != nil || u.Web() && strings.TrimSuffix(u.Host, ".") == d.Name {
			return stored, problem.Invalid(field.name, "leads back to this installation, which could loop")
		}
		if field.name == "cutover_url" && !u.Web() {
			return stored, problem.Invalid(field.name, "must be an http or https URL")
		}
		*field.url = u.Location
		uses = append(uses, safety.Use{Field: field.name, URL: u})
	}
	stored.AppleApps, err = association("apple_app_site_association", wanted.AppleApps, '{', "object")
	if err != nil {
		return stored, err
	}
	stored.AndroidApps, err = association("assetlinks", wanted.AndroidApps, '[', "array")
	if err != nil {
		return stored, err
	}
	return stored, r.safety.Check(ctx, d.Workspace, uses...)
}

func association(field string, file json.RawMessage, opening byte, shape string) (json.RawMessage, error) {
	switch {
	case len(file) == 0 || string(file) == "null":
		return nil, nil
	case len(file) > maxAssociationBytes:
		return nil, problem.Invalid(field, "takes %d bytes; the limit is 128 KiB", len(file))
	case file[0] != opening || !json.Valid(file):
		return nil, problem.Invalid(field, "must be a JSON %s", shape)
	}
	return file, nil
}

package domains

import (
	"context"
	"fmt"
	"sync"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/certificates"
	"pipit/control/internal/dnsrecords"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/wire"
)

const (
	// maxLookups run side by side for one list, which they hold up for lookupsTimeout at most.
	maxLookups     = 16
	lookupsTimeout = 8 * time.Second
)

// Hosting is what puts the domains on the internet.
type Hosting struct {
	DNS          *dnsrecords.Checker
	Certificates *certificates.Service // nil without ACME
	// Dashboard is the dashboard's own name, if it has one. It can have no links.
	Dashboard string
}

// Host completes the registry, whose names the parts of Hosting read in turn. Call it before any other use.
func (r *Registry) Host(hosting Hosting) { r.hosting = hosting }

// PublicName returns a flag's value as a name that can have a certificate.
func PublicName(flag, value string) (string, error) {
	name, err := canonical(value)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	if wire.IsLocalName(name) {
		return "", fmt.Errorf("%s: must be a name in DNS, not localhost or an address", flag)
	}
	return name, nil
}

// DefaultName returns the default domain's name.
func (r *Registry) DefaultName() string { return r.table.Load().defaultDomain.Name }

// PublicNames lists the domains that can have a certificate, the default one first.
func (r *Registry) PublicNames() []string {
	t, names := r.table.Load(), []string{}
	if !wire.IsLocalName(t.defaultDomain.Name) {
		names = append(names, t.defaultDomain.Name)
	}
	for _, d := range t.all {
		if !d.Default && !d.Deleted && !wire.IsLocalName(d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}

// CheckDashboard refuses a dashboard's name that is a domain too.
func (r *Registry) CheckDashboard() error {
	if d := r.table.Load().byName[r.hosting.Dashboard]; d != nil && !d.Deleted {
		return fmt.Errorf("--dashboard-domain: %s is a domain of short links; the dashboard needs a name of its own",
			d.Name)
	}
	return nil
}

// admit refuses a name that the actor may not register.
func (r *Registry) admit(ctx context.Context, actor access.Actor, name string) error {
	if name == r.hosting.Dashboard {
		return problem.Conflict("name", "%s is the dashboard's, which never shares a name with links", name)
	}
	if d := r.table.Load().byName[name]; d != nil && !d.Deleted {
		// No proof would help. The table may be a moment old, though.
		if err := r.Reload(ctx); err != nil {
			return err
		}
		if !r.table.Load().byName[name].Deleted {
			return errRegistered(name)
		}
	}
	return r.hosting.DNS.Verify(ctx, actor.Workspace, name)
}

func errRegistered(name string) error {
	return problem.Conflict("name", "%s is already registered", name)
}

// LookUp adds to each view the records that it needs, and what DNS says now.
func (r *Registry) LookUp(ctx context.Context, actor access.Actor, views []View) {
	ctx, cancel := context.WithTimeout(ctx, lookupsTimeout)
	defer cancel()
	var lookups sync.WaitGroup
	turns := make(chan struct{}, maxLookups)
	for i := range views {
		if wire.IsLocalName(views[i].Name) {
			continue
		}
		turns <- struct{}{}
		lookups.Go(func() {
			report := r.hosting.DNS.Check(ctx, views[i].Name)
			if !actor.Has(access.Operator) {
				report.HidePrivate()
			}
			views[i].DNS = &report
			<-turns
		})
	}
	lookups.Wait()
}

// Inspect is Get with what DNS says now.
func (r *Registry) Inspect(ctx context.Context, actor access.Actor, name string) (View, error) {
	view, err := r.Get(ctx, actor, name)
	if err != nil {
		return view, err
	}
	views := []View{view}
	r.LookUp(ctx, actor, views)
	return views[0], nil
}

// RetryCertificate brings a domain's next order as near as the authority's limits allow.
// The view has the outcome, which is none if its certificate is off.
func (r *Registry) RetryCertificate(ctx context.Context, actor access.Actor, name string) (View, error) {
	d, err := r.owned(ctx, actor, name)
	if err != nil {
		return View{}, err
	}
	if r.hosting.Certificates.Of(d.Name).State == certificates.Off {
		return r.view(d, actor), nil
	}
	if err := r.hosting.Certificates.Retry(ctx, d.Name); err != nil {
		return View{}, err
	}
	return r.view(d, actor), d.audited(actor).Record(ctx, r.db, "domain.retried", d.Name, "")
}

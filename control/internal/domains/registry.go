package domains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/net/idna"

	"pipit/control/internal/access"
	"pipit/control/internal/codes"
	"pipit/control/internal/destination"
	"pipit/control/internal/feed"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
	"pipit/shared/wire"
)

// Domain is a row of the table. It never changes once the registry holds it.
type Domain struct {
	wire.Domain
	Workspace int32
	Shared    bool
	// CodeLength is the least length of its generated codes, or 0 for the installation's.
	CodeLength int
	CreatedAt  time.Time
	// Blocked says why some of its redirects are kept from the edges, by the setting's name.
	Blocked map[string]string
	// Origin is what stands before the slash in its short URLs.
	Origin string
}

// ShortURL returns the address of a code on the domain.
func (d *Domain) ShortURL(code string) string {
	return d.Origin + (&url.URL{Path: "/" + code}).EscapedPath()
}

// WithoutScheme returns a short URL as a message or a poster may have it.
func WithoutScheme(shortURL string) string {
	return strings.TrimPrefix(strings.TrimPrefix(shortURL, "https://"), "http://")
}

// CodeShape is what the domain's generated codes look like. A length other than 0 replaces its own.
func (d *Domain) CodeShape(length int) codes.Shape {
	return codes.Shape{Domain: d.ID, SingleCase: d.CaseInsensitive, Length: cmp.Or(length, d.CodeLength)}
}

func (d *Domain) openTo(actor access.Actor) bool {
	return !d.Deleted && (d.Shared || d.Workspace == actor.Workspace) && actor.ReachesDomain(d.Name)
}

// Registry holds all domains in memory. It is safe for concurrent use.
type Registry struct {
	db       *postgres.DB
	safety   *safety.Service
	base     *url.URL
	fleet    *feed.Fleet
	onCommit func()
	hosting  Hosting
	trial    *trial // of a dry run

	loading sync.Mutex
	table   atomic.Pointer[table]
}

type table struct {
	began         time.Time
	all           []*Domain
	byID          map[uint32]*Domain
	byName        map[string]*Domain
	defaultDomain *Domain
}

// New checks the base URL. onCommit follows each write, whose event is then in the feed. Call Start first.
func New(db *postgres.DB, checks *safety.Service, fleet *feed.Fleet, onCommit func(),
	baseURL string) (*Registry, error) {
	base, err := url.Parse(strings.TrimSuffix(baseURL, "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" ||
		base.User != nil || base.Path+base.RawQuery+base.Fragment != "" {
		return nil, fmt.Errorf("--base-url: must be a scheme and a host, such as https://go.example.com, not %q",
			baseURL)
	}
	if !wire.IsLocalName(wire.HostName(base.Host)) {
		name, err := canonical(base.Hostname())
		if err != nil {
			return nil, fmt.Errorf("--base-url: the host %w", err)
		}
		base.Host = strings.TrimSuffix(name+":"+base.Port(), ":")
	}
	r := &Registry{db: db, safety: checks, base: base, fleet: fleet, onCommit: onCommit}
	r.table.Store(&table{})
	return r, nil
}

var hostNames = idna.New(idna.MapForLookup(), idna.Transitional(false), idna.BidiRule(), idna.VerifyDNSLength(true))

// canonical returns a name as browsers send it in Host.
func canonical(name string) (string, error) {
	ascii, err := hostNames.ToASCII(strings.TrimSuffix(name, "."))
	if err != nil {
		return "", errors.New("must be a host name such as go.example.com, with no scheme, port or path")
	}
	return ascii, nil
}

// BaseURL returns the origin of the default domain.
func (r *Registry) BaseURL() string { return r.base.String() }

// Reload reads the table, unless a read that began after the call has done so.
func (r *Registry) Reload(ctx context.Context) error {
	asked := time.Now()
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.table.Load().began.After(asked) {
		return nil
	}
	next := &table{began: time.Now(), byID: map[uint32]*Domain{}, byName: map[string]*Domain{}}
	ctx = postgres.As(ctx, postgres.Edges) // whoever asks, the feed may be waiting for the lock
	rows, _ := r.db.Query(ctx, `SELECT `+columns+` FROM domains ORDER BY name`)
	all, err := pgx.CollectRows(rows, r.scan)
	if err != nil {
		return err
	}
	next.all = r.withPlanned(all)
	for _, d := range next.all {
		next.byID[d.ID], next.byName[d.Name] = d, d
		if d.Default {
			next.defaultDomain = d
		}
	}
	if next.defaultDomain == nil {
		return errors.New("the database has no default domain")
	}
	r.table.Store(next)
	return nil
}

const columns = `id, version, name, is_default, deleted, case_insensitive, flushed, settings,
	workspace_id, shared, code_length, created_at, blocked`

func (r *Registry) scan(row pgx.CollectableRow) (*Domain, error) {
	var d Domain
	err := row.Scan(&d.ID, &d.Version, &d.Name, &d.Default, &d.Deleted, &d.CaseInsensitive, &d.Flushed,
		&d.DomainSettings, &d.Workspace, &d.Shared, &d.CodeLength, &d.CreatedAt, &d.Blocked)
	d.Origin = r.origin(d.Name)
	return &d, err
}

func (r *Registry) origin(name string) string {
	if name == wire.HostName(r.base.Host) {
		return r.BaseURL()
	}
	return r.base.Scheme + "://" + name
}

// ForEdges reads every domain afresh.
func (r *Registry) ForEdges(ctx context.Context) ([]wire.Domain, error) {
	err := r.Reload(ctx)
	var all []wire.Domain
	for _, d := range r.table.Load().all {
		all = append(all, d.forEdges())
	}
	return all, err
}

// ByID returns the domain of a stored link.
func (r *Registry) ByID(ctx context.Context, id uint32) (*Domain, error) {
	if d := r.table.Load().byID[id]; d != nil {
		return d, nil
	}
	if err := r.Reload(ctx); err != nil {
		return nil, err
	}
	if d := r.table.Load().byID[id]; d != nil {
		return d, nil
	}
	return nil, problem.NotFound("there is no such domain")
}

// Find returns a domain that the actor can use. No name, or a local one, means the default.
func (r *Registry) Find(ctx context.Context, actor access.Actor, name string) (*Domain, error) {
	if d := r.table.Load().named(name); d != nil && d.openTo(actor) {
		return d, nil
	}
	if err := r.Reload(ctx); err != nil { // another instance may have just made it
		return nil, err
	}
	if d := r.table.Load().named(name); d != nil && d.openTo(actor) {
		return d, nil
	}
	if err := actor.NeedAllDomains(); err != nil {
		return nil, err
	}
	message := fmt.Sprintf("%.100q is not one of this workspace's domains", name)
	return nil, &problem.Error{Kind: problem.KindNotFound, Field: "domain", Message: message}
}

// NameOf is Find for a caller that needs the name alone.
func (r *Registry) NameOf(ctx context.Context, actor access.Actor, typed string) (string, error) {
	d, err := r.Find(ctx, actor, typed)
	if err != nil {
		return "", err
	}
	return d.Name, nil
}

func (t *table) named(name string) *Domain {
	name = wire.HostName(name)
	if wire.IsLocalName(name) {
		return t.defaultDomain
	}
	if d := t.byName[name]; d != nil {
		return d
	}
	ascii, _ := canonical(name)
	return t.byName[ascii]
}

// Serving returns the domain whose links a destination leads to, or nil if it leads outside.
func (r *Registry) Serving(u destination.URL) *Domain {
	if !u.Web() {
		return nil
	}
	t, name := r.table.Load(), strings.TrimSuffix(u.Host, ".")
	if !wire.IsLocalName(name) {
		if d := t.byName[name]; d != nil && !d.Deleted {
			return d
		}
		return nil
	}
	ports := map[string]string{"http": "80", "https": "443"}
	samePort := cmp.Or(u.Port, ports[u.Scheme]) == cmp.Or(r.base.Port(), ports[r.base.Scheme])
	loopback := name == "localhost" || name == "[::1]" || strings.HasPrefix(name, "127.")
	if samePort && (loopback || name == t.defaultDomain.Name) {
		return t.defaultDomain
	}
	return nil
}

package certificates

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/certs"
	"pipit/shared/wire"
)

// row is a subject as the table has it.
type row struct {
	subject
	Revision  string
	Directory string
	Chain     string
	SealedKey []byte
	RenewAt   *time.Time
	DueAt     time.Time
	Failures  int
	Error     string
}

const columns = `name, dashboard, revision::text, directory, chain, sealed_key, renew_at, due_at, failures, error`

func (s *Service) read(ctx context.Context, condition string, args ...any) ([]row, error) {
	return postgres.Rows[row](ctx, s.DB, `SELECT `+columns+` FROM certificates WHERE `+condition, args...)
}

// opened is a row with its key. It has no certificate before the first order, or if the key does not open.
type opened struct {
	row
	certificate *tls.Certificate
	forEdges    wire.Certificate
	digest      [sha256.Size]byte
}

func (s *Service) open(r row) (*opened, error) {
	o := &opened{row: r}
	if r.Chain == "" {
		return o, nil
	}
	key, err := s.Keys.Open(r.place(), r.SealedKey)
	if err != nil {
		return o, err
	}
	o.certificate, err = certs.Parse([]byte(r.Chain), key)
	if err != nil {
		return o, err
	}
	o.forEdges = wire.Certificate{Name: r.Name, Chain: r.Chain, Key: string(key)}
	o.digest = sha256.Sum256([]byte(r.Chain))
	return o, nil
}

// held is the table at one moment. It never changes.
type held struct {
	began      time.Time
	byRevision map[string]*opened
	bySubject  map[subject]*opened
	forEdges   wire.Certificates
	outdated   chan struct{} // closed once forEdges has another tag
}

// Refresh reads the rows that have changed, unless a read that began after the call has done so.
func (s *Service) Refresh(ctx context.Context) error {
	asked := time.Now()
	s.loading.Lock()
	defer s.loading.Unlock()
	last := s.held.Load()
	if last.began.After(asked) {
		return nil
	}
	next := &held{began: time.Now(), byRevision: map[string]*opened{}, bySubject: map[subject]*opened{}}
	if err := s.load(ctx, last, next); err != nil {
		return err
	}
	next.forEdges = next.bundle(s.Domains())
	next.outdated = last.outdated
	if next.forEdges.Tag != last.forEdges.Tag {
		next.outdated = make(chan struct{})
		defer close(last.outdated)
	}
	s.held.Store(next)
	return nil
}

func (s *Service) load(ctx context.Context, last, next *held) error {
	rows, _ := s.DB.Query(ctx, `SELECT name, dashboard, revision::text FROM certificates`)
	var (
		r       row
		changed []string
	)
	_, err := pgx.ForEachRow(rows, []any{&r.Name, &r.Dashboard, &r.Revision}, func() error {
		if known := last.byRevision[r.Revision]; known != nil {
			next.add(known)
		} else {
			changed = append(changed, r.Name)
		}
		return nil
	})
	if err != nil || len(changed) == 0 {
		return err
	}
	fresh, err := s.read(ctx, `name = ANY($1)`, changed)
	for _, r := range fresh {
		o, err := s.open(r)
		if err != nil {
			slog.Warn("cannot read a certificate's key, so another will be ordered", "domain", r.Name, "reason", err)
		}
		next.add(o)
	}
	return err
}

func (h *held) add(o *opened) { h.byRevision[o.Revision], h.bySubject[o.subject] = o, o }

// bundle never has the dashboard's certificate, which is another subject's.
func (h *held) bundle(names []string) wire.Certificates {
	all, tag := wire.Certificates{Format: wire.CertificatesFormat}, sha256.New()
	for _, name := range names {
		item := wire.Certificate{Name: name}
		_, _ = fmt.Fprintln(tag, name)
		if o := h.bySubject[subject{Name: name}]; o != nil && o.certificate != nil {
			item = o.forEdges
			tag.Write(o.digest[:])
		}
		all.Items = append(all.Items, item)
	}
	all.Tag = hex.EncodeToString(tag.Sum(nil)[:16])
	return all
}

// ForEdges returns the domains' certificates once their tag is not the one that an edge has, or nil if ctx ends first.
func (s *Service) ForEdges(ctx context.Context, have string) (*wire.Certificates, error) {
	// The edge may come from an instance that is ahead of this one, and must not be set back.
	if have != s.held.Load().forEdges.Tag {
		if err := s.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	for {
		h := s.held.Load()
		if h.forEdges.Tag != have {
			return &h.forEdges, nil
		}
		select {
		case <-h.outdated:
		case <-ctx.Done():
			return nil, nil
		}
	}
}

// ForDashboard is the GetCertificate of the dashboard's listener.
func (s *Service) ForDashboard(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	o := s.held.Load().bySubject[subject{s.Dashboard, true}]
	if o == nil || o.certificate == nil {
		return nil, fmt.Errorf("%s has no certificate yet", s.Dashboard)
	}
	return o.certificate, nil
}

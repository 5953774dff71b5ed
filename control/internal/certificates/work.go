package certificates

import (
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"time"

	"github.com/mholt/acmez/v3/acme"

	"pipit/control/internal/postgres"
	"pipit/shared/pace"
)

const (
	// maxJobs run side by side, so that a name whose validation hangs holds up no other.
	maxJobs    = 4
	jobTimeout = 2 * time.Minute
	// lease is how long a row stays with an instance that has died.
	lease = jobTimeout + 30*time.Second
	// saveTimeout lets an outcome outlast a short outage of the database, since an order cannot be had again freely.
	saveTimeout = 20 * time.Second
)

// Work runs the jobs that are due, and those that fall due meanwhile.
func (s *Service) Work(ctx context.Context) (err error) {
	ended, running := make(chan error), 0
	for {
		if err == nil && running < maxJobs {
			var claimed []row
			claimed, err = s.claim(ctx, maxJobs-running)
			for _, r := range claimed {
				running++
				go func() { ended <- s.run(ctx, r) }()
			}
		}
		if running == 0 {
			return err
		}
		select {
		case outcome := <-ended:
			running--
			err = errors.Join(err, outcome)
		case <-time.After(time.Second):
		}
	}
}

// claim leases rows that are due. Renewals come first, and names that keep failing last.
func (s *Service) claim(ctx context.Context, most int) ([]row, error) {
	names := s.Domains()
	due, err := postgres.Value[bool](ctx, s.DB, `
		WITH added AS (
			INSERT INTO certificates (name, dashboard)
			(SELECT unnest($1::text[]), false UNION ALL SELECT $2::text, true WHERE $2 <> '')
			EXCEPT SELECT name, dashboard FROM certificates
			ON CONFLICT DO NOTHING RETURNING name)
		SELECT EXISTS (SELECT FROM added) OR EXISTS (SELECT FROM certificates WHERE due_at <= now() AND `+isWanted+`)`,
		names, s.Dashboard)
	if err != nil || !due {
		return nil, err
	}
	if up, err := s.EdgeIsUp(ctx); err != nil || !up {
		return nil, err
	}
	if may, err := s.authority.mayOrder(ctx); err != nil || !may {
		return nil, err
	}
	return postgres.Rows[row](ctx, s.DB, `
		WITH due AS MATERIALIZED (
			SELECT name, dashboard FROM certificates WHERE due_at <= now() AND `+isWanted+`
			ORDER BY coalesce(renew_at <= now() AND expires_at > now(), false) DESC, failures, due_at
			LIMIT $3 FOR UPDATE SKIP LOCKED)
		UPDATE certificates SET due_at = now() + $4::interval, earliest_at = now() + $4::interval
		WHERE (name, dashboard) IN (SELECT * FROM due) RETURNING `+columns, names, s.Dashboard, most, lease)
}

// run orders a certificate, unless the row has one that need not be renewed yet. Its error is the database's.
func (s *Service) run(ctx context.Context, r row) error {
	working, cancel := context.WithTimeout(ctx, jobTimeout)
	defer cancel()
	client := s.authority.newSession()
	var current, replaces *x509.Certificate
	if o, _ := s.open(r); o.certificate != nil { // Refresh logs a key that does not open
		current = o.certificate.Leaf
	}
	if current != nil && r.Directory == s.authority.Directory {
		info, err := client.GetRenewalInfo(working, current)
		if err == nil { // or else the last word stands
			r.RenewAt = new(renewalTime(current, &info))
		}
		if now := time.Now(); r.RenewAt.After(now) {
			return s.save(ctx, r.subject, `renew_at = $3, due_at = $4, failures = 0, error = '', earliest_at = now()`,
				r.RenewAt, earlier(*r.RenewAt, nextQuestion(&info, now)))
		}
		// After a failure the order names no certificate, since that may be what the authority refused.
		if !errors.Is(err, acme.ErrUnsupported) && r.Failures == 0 {
			replaces = current
		}
	}
	made, err := s.order(working, client, r.subject, replaces)
	switch {
	case err == nil:
		return s.saveIssued(ctx, r.subject, made)
	case ctx.Err() != nil: // the instance is stopping
		return s.save(ctx, r.subject, `due_at = now(), earliest_at = now()`)
	}
	message, refused := explain(err)
	usual, least := failure{r.Failures + 1, refused, client.retryAfter, current}.pauses(time.Now())
	slog.Warn("could not obtain a certificate", "domain", r.Name, "error", message,
		"next_try_in", usual.Round(time.Second))
	return s.save(ctx, r.subject, `failures = failures + 1, error = $3, renew_at = $4,
		due_at = now() + $5::interval, earliest_at = now() + $6::interval`, message, r.RenewAt, usual, least)
}

func (s *Service) saveIssued(ctx context.Context, of subject, made *issued) error {
	err := s.save(ctx, of, `directory = $3, chain = $4, sealed_key = $5, expires_at = $6, renew_at = $7, due_at = $8,
		earliest_at = now(), failures = 0, error = ''`,
		s.authority.Directory, string(made.chain), s.Keys.Seal(of.place(), made.key), made.leaf.NotAfter,
		renewalTime(made.leaf, made.renewal), firstLook(made.leaf, made.renewal, time.Now()))
	if err == nil {
		slog.Info("obtained a certificate", "domain", of.Name, "expires", made.leaf.NotAfter)
	}
	return err
}

// save ends a job with assignments, whose arguments begin at $3.
func (s *Service) save(ctx context.Context, of subject, assignments string, args ...any) error {
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	for {
		_, err := s.DB.Exec(saving, `
			UPDATE certificates SET revision = DEFAULT, challenge = NULL, `+assignments+`
			WHERE name = $1 AND dashboard = $2`, append([]any{of.Name, of.Dashboard}, args...)...)
		if err == nil {
			return s.Refresh(saving)
		}
		if saving.Err() != nil || !pace.Wait(ctx, time.Second) {
			return err
		}
	}
}

// Forget drops the rows of names that are no longer served. Each stays until its certificate and its pause have
// ended, so that removing a domain and adding it again causes no order.
func (s *Service) Forget(ctx context.Context) error {
	_, err := s.DB.Exec(ctx, `
		DELETE FROM certificates WHERE NOT `+isWanted+` AND greatest(expires_at, due_at + interval '1 day') < now()`,
		s.Domains(), s.Dashboard)
	return err
}

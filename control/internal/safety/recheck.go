package safety

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"

	"pipit/control/internal/postgres"
	"pipit/control/internal/safety/google"
)

const listedByGoogle = "is listed as harmful by Google: "

// AsksGoogle reports whether a checker is set.
func (s *Service) AsksGoogle() bool { return s.google != nil }

// BeginRecheck forgets which URLs Recheck has found clean.
func (s *Service) BeginRecheck(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `TRUNCATE clean_urls`)
	return err
}

// Recheck asks Google, at the set rate, about the uses that it has not called clean since BeginRecheck. It says for
// each why it must be blocked, or "". With an error the reasons still hold, and another call goes on with the rest.
func (s *Service) Recheck(ctx context.Context, uses []Use) (reasons []string, err error) {
	digests := make([][]byte, len(uses))
	for i, use := range uses {
		sent, _ := google.Subject(use.URL.Location)
		digest := sha256.Sum256([]byte(sent))
		digests[i] = digest[:]
	}
	asked, err := postgres.Column[int](ctx, s.db, `
		SELECT n - 1 FROM unnest($1::bytea[]) WITH ORDINALITY AS u(digest, n)
		WHERE NOT EXISTS (SELECT FROM clean_urls c WHERE c.digest = u.digest)`, digests)
	if err != nil || len(asked) == 0 {
		return nil, err
	}
	urls := make([]string, len(asked))
	for n, i := range asked {
		urls[n] = uses[i].URL.Location
	}
	results, askErr := s.google.Recheck(ctx, urls, s.ticks)
	if askErr != nil {
		s.unchecked.Inc()
	}
	reasons = make([]string, len(uses))
	var clean [][]byte
	for n, i := range asked {
		switch r := results[n]; {
		case r.Threat != "":
			reasons[i] = listedByGoogle + r.Threat
		case r.State == google.Checked:
			clean = append(clean, digests[i])
		case r.State == google.Rejected: // waiting for it would leave all later links unchecked too
			s.rejected.Inc()
			slog.Warn("Google rejects a stored destination, which stays unchecked", "host", uses[i].URL.Host)
		}
	}
	_, err = s.db.Exec(ctx, `INSERT INTO clean_urls SELECT unnest($1::bytea[]) ON CONFLICT DO NOTHING`, clean)
	return reasons, errors.Join(askErr, err)
}

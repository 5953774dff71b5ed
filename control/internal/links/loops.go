package links

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/destination"
	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/control/internal/safety"
	"pipit/shared/linkkey"
)

// maxChain bounds the short links that one destination may lead through.
const maxChain = 100

// checkLoop refuses a link, already written in tx, that leads back to itself. Hidden links count as missing.
// The lock makes such writes take turns, so two cannot each close half a loop.
func (s *Service) checkLoop(
	ctx context.Context, tx pgx.Tx, l *Link, uses []safety.Use, hidden map[linkkey.Key]bool,
) error {
	load := func(keys []linkkey.Key) (map[linkkey.Key]*Link, error) {
		keys = slices.DeleteFunc(slices.Clone(keys), func(key linkkey.Key) bool { return hidden[key] })
		if err := s.dryRun.restoreKeys(ctx, tx, keys); err != nil {
			return nil, err
		}
		return Load(ctx, tx, keys)
	}
	locked := false
	for _, use := range uses {
		if s.domains.Serving(use.URL) == nil {
			continue
		}
		if !locked {
			if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, 0)`, postgres.LockLoops); err != nil {
				return err
			}
			locked = true
		}
		seen := map[linkkey.Key]bool{}
		for ahead := []safety.Use{use}; len(ahead) > 0; ahead = ahead[1:] {
			next, err := reached(s.domains, ahead[0].URL, load)
			switch {
			case err != nil:
				return err
			case next == nil || seen[next.Key]:
				continue
			case next.Key == l.Key:
				return problem.Invalid(use.Field, "leads back to this link, which would make a loop")
			case len(seen) == maxChain:
				return problem.Invalid(use.Field, "leads through more than %d other short links", maxChain)
			}
			seen[next.Key], ahead = true, append(ahead, next.Destinations()...)
		}
	}
	return nil
}

// Reached returns the link that an edge would find for a URL, or nil.
func Reached(ctx context.Context, db postgres.Querier, hosts *domains.Registry, u destination.URL) (*Link, error) {
	return reached(hosts, u, func(keys []linkkey.Key) (map[linkkey.Key]*Link, error) { return Load(ctx, db, keys) })
}

func reached(
	hosts *domains.Registry, u destination.URL, load func([]linkkey.Key) (map[linkkey.Key]*Link, error),
) (*Link, error) {
	d := hosts.Serving(u)
	if d == nil {
		return nil, nil
	}
	candidates := linkkey.Candidates(u.Path, d.CaseInsensitive)
	keys := column(candidates, func(c linkkey.Candidate) linkkey.Key { return linkkey.Key{Domain: d.ID, Code: c.Code} })
	found, err := load(keys)
	for i, c := range candidates {
		if l := found[keys[i]]; l != nil && (c.Rest == "" || l.ForwardPath) {
			return l, err
		}
	}
	return nil, err
}

package links

import (
	"context"
	"slices"
	"strings"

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
		seen := map[hop]bool{}
		for ahead := []destination.URL{use.URL}; len(ahead) > 0; ahead = ahead[1:] {
			next, rest, err := reached(s.domains, ahead[0], load)
			switch {
			case err != nil:
				return err
			case next == nil || seen[hop{next.Key, rest}]:
				continue
			case next.Key == l.Key:
				return problem.Invalid(use.Field, "leads back to this link, which would make a loop")
			case len(seen) == maxChain:
				return problem.Invalid(use.Field, "leads through more than %d other short links", maxChain)
			}
			seen[hop{next.Key, rest}] = true
			ahead = append(ahead, next.onward(rest)...)
		}
	}
	return nil
}

// hop is a link, and the path after its code with which a visitor comes to it.
type hop struct {
	key  linkkey.Key
	rest string
}

// onward returns every URL that the link can lead to from a path below its code.
func (l *Link) onward(rest string) (urls []destination.URL) {
	l.eachURL(func(field string, url *string) {
		location := *url
		if location != "" && !strings.HasSuffix(field, "fallback_url") {
			location = string(l.AppendLocation(nil, location, rest, nil))
		}
		if u, err := destination.Parse(location); err == nil {
			urls = append(urls, u)
		}
	})
	return urls
}

// Reached returns the link that an edge would find for a URL, or nil.
func Reached(ctx context.Context, db postgres.Querier, hosts *domains.Registry, u destination.URL) (*Link, error) {
	load := func(keys []linkkey.Key) (map[linkkey.Key]*Link, error) { return Load(ctx, db, keys) }
	l, _, err := reached(hosts, u, load)
	return l, err
}

// reached also returns the path that the link is to forward.
func reached(
	hosts *domains.Registry, u destination.URL, load func([]linkkey.Key) (map[linkkey.Key]*Link, error),
) (*Link, string, error) {
	d := hosts.Serving(u)
	if d == nil {
		return nil, "", nil
	}
	candidates := linkkey.Candidates(u.Path, d.CaseInsensitive)
	keys := column(candidates, func(c linkkey.Candidate) linkkey.Key { return linkkey.Key{Domain: d.ID, Code: c.Code} })
	found, err := load(keys)
	for i, c := range candidates {
		if l := found[keys[i]]; l != nil && (c.Rest == "" || l.ForwardPath) {
			return l, c.Rest, err
		}
	}
	return nil, "", err
}

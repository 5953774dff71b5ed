package links

import (
	"testing"

	"pipit/control/internal/postgres"
)

// For the tests of search, archive and serving, which run in this binary so that all share one Postgres.
var (
	Must, Operator, NewDraft, Setting = must, operator, draft, setting
	Columns                           = columns
)

// NewOn returns a service, and the parts that it works with.
func NewOn(t *testing.T, db *postgres.DB) (*Service, Parts) {
	s := serviceOn(t, db)
	return s, Parts{DB: db, Domains: s.domains, Cache: s.cache, Clicks: s.clicks}
}

// Made commits drafts as one group, and returns their links and whether each was there already.
func Made(t *testing.T, s *Service, drafts ...Draft) (made []*Link, reused []bool) {
	for _, c := range commitTogether(t, s, drafts) {
		must(t, c.err)
		made, reused = append(made, c.result), append(reused, c.reused)
	}
	return made, reused
}

// CommitUnpublished stores a link, and tells neither Redis nor the edges.
func CommitUnpublished(t *testing.T, s *Service, d Draft) {
	c, err := s.drafter(operator).start(t.Context(), &d, "", false)
	must(t, err)
	s.commit(t.Context(), []*creation{c}, false)
}

// Archived reports whether the link's body is in cold storage.
func (l *Link) Archived() bool { return l.archive != 0 }

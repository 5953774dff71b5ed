package links_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/links"
	"pipit/control/internal/postgres/pgtest"
)

func TestRevivePassesOverALockedLink(t *testing.T) {
	s, ctx := start(t, pgtest.New(t)), t.Context()
	both := s.create(t, []links.Draft{
		{Code: "held", Settings: links.Settings{URL: "https://example.com/held"}},
		{Code: "free", Settings: links.Settings{URL: "https://example.com/free"}},
	}...)
	must(t, s.archive.Store(ctx, both))
	must(t, s.DB.Tx(ctx, func(tx pgx.Tx) error {
		_, err := links.Lock(ctx, tx, links.Keys(both[:1]))
		must(t, err)
		return s.Revive(ctx, links.Keys(both))
	}))
	found, err := s.Load(ctx, links.Keys(both))
	must(t, err)
	if held, free := found[both[0].Key], found[both[1].Key]; !held.Archived() || free.Archived() || free.URL == "" {
		t.Errorf("after Revive: %+v and %+v", held, free)
	}
}

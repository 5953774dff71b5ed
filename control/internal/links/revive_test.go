package links

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestRevivePassesOverALockedLink(t *testing.T) {
	s, ctx := newService(t), t.Context()
	made := commitTogether(t, s, []Draft{
		{Code: "held", Settings: Settings{URL: "https://example.com/held"}},
		{Code: "free", Settings: Settings{URL: "https://example.com/free"}},
	})
	both := []*Link{made[0].link, made[1].link}
	must(t, s.archive(ctx, both))
	must(t, s.DB.Tx(ctx, func(tx pgx.Tx) error {
		_, err := lock(ctx, tx, keysOf(both[:1]))
		must(t, err)
		return s.Revive(ctx, keysOf(both))
	}))
	found, err := s.Load(ctx, keysOf(both))
	must(t, err)
	if held, free := found[both[0].Key], found[both[1].Key]; held.archive == 0 || free.archive != 0 || free.URL == "" {
		t.Errorf("after Revive: %+v and %+v", held, free)
	}
}

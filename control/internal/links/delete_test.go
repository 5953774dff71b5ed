package links

import (
	"errors"
	"testing"

	"pipit/control/internal/access"
	"pipit/control/internal/postgres"
)

func TestAKeyCannotDeleteALinkThatHasJustLeftItsCampaign(t *testing.T) {
	s := newService(t)
	if postgres.DialectOf(s.db).Sharded {
		t.Skip("the wait is on a worker")
	}
	wanted := draft("moving", "https://example.com/")
	wanted.Campaign = "theirs"
	must(t, commitTogether(t, s, []Draft{wanted})[0].err)
	move, err := s.db.Begin(t.Context())
	must(t, err)
	defer func() { _ = move.Rollback(t.Context()) }()
	_, err = move.Exec(t.Context(), `UPDATE links SET campaign = 'ours'`)
	must(t, err)

	limited := operator
	limited.Limits = &access.Limits{Campaigns: []string{"theirs"}}
	deleted := make(chan error, 1)
	go func() { deleted <- s.Delete(t.Context(), limited, Ref{Code: "moving"}, false) }()
	for waits := false; !waits && len(deleted) == 0; {
		waits, err = postgres.Value[bool](t.Context(), s.db, `SELECT EXISTS (
			SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`)
		must(t, err)
	}
	must(t, move.Commit(t.Context()))
	if err := <-deleted; !errors.Is(err, ErrNoLink) {
		t.Errorf("got %v, want %v", err, ErrNoLink)
	}
}

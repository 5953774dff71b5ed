package links_test

import (
	"testing"

	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/wire"
)

func TestAnAttemptDoesNotOpenAHeldLink(t *testing.T) {
	s := start(t, pgtest.New(t))
	once := draft("once", "https://example.com/")
	once.Campaign, once.MaxClicks = "spring", 1
	l := s.create(t, once)[0]
	for _, step := range []struct {
		sql  string
		live bool
	}{
		{`INSERT INTO link_attempts (code, domain_id, token, click) SELECT code, domain_id, 'T', 1 FROM links`, true},
		{`INSERT INTO campaign_holds (job, workspace_id, campaign, domains) VALUES (1, 1, 'spring', '{1}')`, false},
	} {
		_, err := s.DB.Exec(t.Context(), step.sql)
		must(t, err)
		got, err := s.serving.Recall(t.Context(), &wire.Admission{Domain: l.Domain, Code: l.Code, Attempt: "T"})
		must(t, err)
		if (got.State == wire.Live) != step.live {
			t.Errorf("after %s: got %+v", step.sql, got)
		}
	}
}

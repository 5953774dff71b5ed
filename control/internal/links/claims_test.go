package links

import (
	"testing"

	"pipit/control/internal/postgres"
)

func TestACreateOutlivesTheErasureOfTheClaimThatItMet(t *testing.T) {
	s := newService(t)
	if postgres.DialectOf(s.db).Sharded {
		t.Skip("Citus takes no triggers")
	}
	create := func() *creation { return commitTogether(t, s, []Draft{draft("", "https://example.com/")})[0] }
	first := create()
	must(t, first.err)
	must(t, s.Delete(t.Context(), operator, Ref{Code: first.result.Code}, false))
	// Once, the claim goes between the insert that meets it and the query for its link.
	_, err := s.db.Exec(t.Context(), `
		CREATE SEQUENCE inserts;
		CREATE FUNCTION erase_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF nextval('inserts') = 1 THEN DELETE FROM link_reuse; END IF;
			RETURN NULL;
		END $$;
		CREATE TRIGGER erase_once AFTER INSERT ON link_reuse EXECUTE FUNCTION erase_once()`)
	must(t, err)
	if second := create(); second.err != nil || second.reused {
		t.Errorf("got %+v, want a new link", second.outcome)
	}
}

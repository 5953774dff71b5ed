package access

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestARemovalThatLostADeadlockRemovesTheSameWorkspace(t *testing.T) {
	s := New(pgtest.New(t), "")
	w, err := s.CreateWorkspace(t.Context(), System(DefaultWorkspace), "leaving")
	if err != nil {
		t.Fatal(err)
	}
	tries := 0
	err = s.RemoveWorkspace(t.Context(), System(w.ID), func(pgx.Tx) error {
		tries++
		if tries == 1 {
			return &pgconn.PgError{Code: "40P01"}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	left, err := s.Workspaces(t.Context(), System(DefaultWorkspace), page.Request{Limit: 10})
	if err != nil || len(left.Items) != 1 || left.Items[0].ID != DefaultWorkspace {
		t.Errorf("left %+v (%v), want the first workspace alone", left.Items, err)
	}
}

package postgres_test

import (
	"path/filepath"
	"sync"
	"testing"

	"pipit/control/internal/postgres"
	"pipit/control/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func count(t *testing.T, db *postgres.DB, from string) (n int) {
	t.Helper()
	if err := db.QueryRow(t.Context(), "SELECT count(*) FROM "+from).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestInstancesThatStartTogetherApplyEachMigrationOnce(t *testing.T) {
	url := pgtest.NewURL(t, "template0")
	var instances sync.WaitGroup
	for range 6 {
		db := pgtest.Open(t, url)
		instances.Go(func() {
			if err := db.Migrate(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	instances.Wait()

	db := pgtest.Open(t, url)
	files, _ := filepath.Glob("migrations/*.sql")
	if applied := count(t, db, "schema_migrations WHERE version_id > 0"); applied != len(files) || count(t, db, "workspaces") != 1 {
		t.Fatalf("%d migrations were applied from %d files", applied, len(files))
	}
}

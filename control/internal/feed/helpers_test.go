package feed

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/control/internal/postgres/pgtest"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func key(code string) linkkey.Key { return linkkey.Key{Domain: 1, Code: code} }

// commit brings links to a version, with one event.
func commit(t *testing.T, db *postgres.DB, version uint32, codes ...string) (head wire.Cursor) {
	t.Helper()
	var changes wire.Changes
	for _, code := range codes {
		changes.Links = append(changes.Links, wire.Change{Key: key(code), Version: version})
	}
	err := db.Tx(t.Context(), func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `
			INSERT INTO links (created_at, domain_id, workspace_id, version, disabled, deleted, code, created_by)
			SELECT now(), 1, 1, $1, false, false, unnest($2::text[]), 'test'
			ON CONFLICT (code, domain_id) DO UPDATE SET version = excluded.version`, version, codes)
		if err == nil {
			head, err = Append(t.Context(), tx, &changes)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return head
}

func headOf(t *testing.T, db *postgres.DB) wire.Cursor {
	t.Helper()
	head, err := Head(t.Context(), db)
	check(t, err)
	return head
}

func exec(t *testing.T, db *postgres.DB, sql string) {
	t.Helper()
	_, err := db.Exec(t.Context(), sql)
	check(t, err)
}

func number(t *testing.T, db *postgres.DB, sql string) (n int64) {
	t.Helper()
	check(t, db.QueryRow(t.Context(), sql).Scan(&n))
	return n
}

func replay(t *testing.T, db *postgres.DB, from wire.Cursor) error {
	_, err := Replay(t.Context(), db, from, func(*wire.Event) error { return nil })
	return err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

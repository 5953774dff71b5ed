package access

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
)

// Maker says whose keys are meant, and in which workspaces.
type Maker struct {
	Name      string
	Workspace int32
	// Elsewhere adds all other workspaces but those in Except.
	Elsewhere bool
	Except    []int32
}

// lineage has the keys that a Maker has made, and all that those have made in turn.
// It goes through revoked keys too, since what they made lives on.
const lineage = `
	WITH RECURSIVE lineage AS (
		SELECT id FROM api_keys
		WHERE created_by = $1 AND (workspace_id = $2 OR $3 AND (workspace_id = ANY($4::integer[])) IS NOT TRUE)
		UNION SELECT k.id FROM api_keys k JOIN lineage l ON k.created_by = 'key:' || l.id) `

const working = `revoked_at IS NULL AND coalesce(expires_at > now(), true)`

// KeysFrom lists the working keys that go back to a maker.
func KeysFrom(ctx context.Context, db postgres.Querier, maker Maker) ([]Key, error) {
	return postgres.Rows[Key](ctx, db, lineage+`
		SELECT `+keyColumns+` FROM api_keys JOIN lineage USING (id) WHERE `+working+` ORDER BY id`,
		maker.Name, maker.Workspace, maker.Elsewhere, maker.Except)
}

// EndedKeysFrom returns the names under which a maker's revoked and expired keys have acted.
func EndedKeysFrom(ctx context.Context, db postgres.Querier, maker Maker) ([]string, error) {
	return postgres.Column[string](ctx, db, lineage+`
		SELECT 'key:' || id FROM api_keys JOIN lineage USING (id) WHERE NOT (`+working+`)`,
		maker.Name, maker.Workspace, maker.Elsewhere, maker.Except)
}

// RevokeKeysFrom revokes the keys that go back to a maker. Call Forget after the commit.
func RevokeKeysFrom(ctx context.Context, tx pgx.Tx, actor Actor, maker Maker) error {
	// A key that is being made by one of them is either seen here, or waits and finds its maker revoked.
	if _, err := tx.Exec(ctx, `LOCK TABLE api_keys IN SHARE ROW EXCLUSIVE MODE`); err != nil {
		return err
	}
	keys, err := KeysFrom(ctx, tx, maker)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := revoke(ctx, tx, actor, key.ID); err != nil {
			return err
		}
	}
	return nil
}

// CheckUnrevoked refuses a key that was revoked in the last second, while instances still admit it. Whatever makes a
// new way in calls it in its transaction, so that a key cannot outrun its revocation.
func (a Actor) CheckUnrevoked(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `LOCK TABLE api_keys IN ROW EXCLUSIVE MODE`); err != nil {
		return err
	}
	revoked, err := postgres.Value[bool](ctx, tx, `
		SELECT EXISTS (SELECT FROM api_keys WHERE workspace_id = $1 AND 'key:' || id = $2 AND revoked_at IS NOT NULL)`,
		a.Workspace, a.Name)
	if revoked {
		return errUnknownKey
	}
	return err
}

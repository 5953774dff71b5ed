package conversions

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Identity is what a conversion says of a person.
type Identity struct {
	ID, CustomerID, ExternalID string
	digest                     digest
}

// Recipients returns the external IDs that a shop has reported together with one of the customers.
// A click ID proves no such thing, since a link can be forwarded.
func (s *Service) Recipients(ctx context.Context, people *erased.People) ([]string, error) {
	return postgres.Column[string](ctx, s.db, `SELECT DISTINCT recipient FROM conversions
		WHERE customer_id = ANY($1) AND workspace_id = $2 AND recipient_reported`, people.CustomerIDs, people.Workspace)
}

// Identities returns the conversions on the people's own links, and those of the customers and recipients with their
// refunds and the rest of their clicks' conversions.
func (s *Service) Identities(ctx context.Context, people *erased.People) ([]Identity, error) {
	rows, err := readRows(ctx, s.db, `WHERE (customer_id = ANY($1) OR recipient = ANY($2)) AND workspace_id = $3`,
		people.CustomerIDs, people.ExternalIDs, people.Workspace)
	if err != nil {
		return nil, err
	}
	var (
		keys   []linkkey.Key
		ids    []string
		clicks []int64
	)
	for _, r := range rows {
		keys, ids, clicks = append(keys, r.link), append(ids, analytics.OrEmpty(r.id)), append(clicks, int64(r.click))
	}
	const named = `WHERE ` + erased.Among + ` AND at IS NOT NULL AND id IS NOT NULL`
	own, err := readRows(ctx, s.db, named, erased.Arguments(people.Links)...)
	if err != nil {
		return nil, err
	}
	related, err := readRows(ctx, s.db,
		named+` AND (refund_of = ANY($3) OR customer_id IS NULL AND click <> 0 AND click = ANY($4))`,
		erased.Arguments(keys, ids, clicks)...)
	var found []Identity
	seen := map[digest]bool{}
	for _, r := range slices.Concat(rows, own, related) {
		if !seen[r.digest] {
			seen[r.digest] = true
			found = append(found, Identity{
				ID: analytics.OrEmpty(r.id), CustomerID: analytics.OrEmpty(r.customerID),
				ExternalID: analytics.OrEmpty(r.recipient), digest: r.digest,
			})
		}
	}
	return found, err
}

// Anonymise clears the identities. Each conversion keeps its amount, and the keyed digest that stops a duplicate.
func (s *Service) Anonymise(ctx context.Context, workspace int32, identities []Identity) error {
	digests := make([]digest, len(identities))
	for i := range identities {
		digests[i] = identities[i].digest
	}
	// In one transaction, since a refund is found through its sale.
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, postgres.LockConversions, workspace)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE conversions
			SET id = NULL, refund_of = NULL, customer_id = NULL, recipient = NULL, recipient_reported = false
			WHERE digest = ANY($1)`, digests)
		return err
	})
}

package linkdb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Owner returns a link's workspace, which never changes, or 0 if there is no such link.
func Owner(ctx context.Context, db postgres.Querier, key linkkey.Key) (int32, error) {
	return postgres.Value[int32](ctx, db,
		`SELECT coalesce((SELECT workspace_id FROM links WHERE code = $1 AND domain_id = $2), 0)`, key.Code, key.Domain)
}

// AnyOnDomain reports whether a domain has a link that is not deleted.
func AnyOnDomain(ctx context.Context, db postgres.Querier, domain uint32) (bool, error) {
	return postgres.Value[bool](ctx, db,
		`SELECT EXISTS (SELECT 1 FROM links WHERE domain_id = $1 AND NOT deleted)`, domain)
}

// FallbacksOnDomain returns as many of a domain's deleted links with a fallback as one change can take.
// A blocked one counts, since it can be released.
func FallbacksOnDomain(ctx context.Context, db postgres.Querier, domain uint32) ([]linkkey.Key, error) {
	return postgres.Rows[linkkey.Key](ctx, db, `SELECT domain_id, code FROM links
		WHERE domain_id = $1 AND deleted AND options->>'fallback_url' IS NOT NULL LIMIT $2`, domain, wire.MaxChanges)
}

// AnyInCampaign reports whether a campaign has a link.
func AnyInCampaign(ctx context.Context, db postgres.Querier, workspace int32, name string) (bool, error) {
	const exists = `EXISTS (SELECT 1 FROM links WHERE workspace_id = $1 AND campaign = $2 AND ` // each has its index
	return postgres.Value[bool](ctx, db, `SELECT `+exists+`clocked) OR `+exists+`clocked IS NULL)`, workspace, name)
}

// EachKey visits the key of every link, deleted ones too, in short queries.
func EachKey(ctx context.Context, db postgres.Querier, visit func(linkkey.Key)) error {
	var key linkkey.Key
	for {
		rows, _ := db.Query(ctx, `
			SELECT code, domain_id FROM links WHERE (code, domain_id) > ($1, $2) ORDER BY code, domain_id LIMIT 50000`,
			key.Code, key.Domain)
		read, err := pgx.ForEachRow(rows, []any{&key.Code, &key.Domain}, func() error {
			visit(key)
			return nil
		})
		if err != nil || read.RowsAffected() == 0 {
			return err
		}
	}
}

// Labels are what a link's clicks are filed under.
type Labels struct {
	Workspace            int32
	Campaign, ExternalID *string
	Tags                 []string
	TagsLiteral          *string // as Postgres writes the array
	Archived             bool
}

// EachLabels visits the links that exist among the keys, each with its index there. It takes no locks.
func EachLabels(ctx context.Context, db postgres.Querier, keys []linkkey.Key, visit func(int, Labels)) error {
	codes, domains := linkkey.Columns(keys)
	rows, _ := db.Query(ctx, `
		SELECT k.n, l.* FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n),
		LATERAL (
			SELECT workspace_id, campaign, external_id, tags, tags::text, (archive_id > 0) IS TRUE
			FROM links WHERE code = k.code AND domain_id = k.domain_id`+postgres.DialectOf(db).Narrow("code", "$1")+`
		) l`, codes, domains)
	var n int
	var l Labels
	columns := []any{&n, &l.Workspace, &l.Campaign, &l.ExternalID, &l.Tags, &l.TagsLiteral, &l.Archived}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		visit(n-1, l)
		l = Labels{}
		return nil
	})
	return err
}

// Expiry is a link's position in the order of expiry.
type Expiry struct {
	At     time.Time
	Code   string
	Domain uint32
}

// Expiries returns the next links of the workspaces that expire before a time.
func Expiries(
	ctx context.Context, db postgres.Querier, workspaces []int32, after Expiry, before time.Time, limit int,
) ([]Expiry, error) {
	if len(workspaces) == 0 {
		return nil, nil
	}
	// Adding zero keeps the planner to the index of expiries, and off those of whole workspaces.
	return postgres.Rows[Expiry](ctx, db, `
		SELECT expires_at, code, domain_id FROM links
		WHERE expires_at >= $1 AND expires_at < $4 AND (expires_at, code, domain_id) > ($1, $2, $3)
			AND workspace_id + 0 = ANY($5::integer[])
		ORDER BY expires_at, code, domain_id LIMIT $6`, after.At, after.Code, after.Domain, before, workspaces, limit)
}

// ReplacedLimits returns the click limit of each version that an edit replaced, for any of the codes and versions.
func ReplacedLimits(
	ctx context.Context, db postgres.Querier, codes []string, versions []uint32,
) (map[wire.Change]int64, error) {
	limits := map[wire.Change]int64{}
	if len(codes) == 0 {
		return limits, nil
	}
	var replaced wire.Change
	var limit int64
	rows, _ := db.Query(ctx, `
		SELECT code, domain_id, version, coalesce((settings->>'max_clicks')::bigint, 0) FROM link_history
		WHERE code = ANY($1::text[]) AND version = ANY($2::integer[])`, codes, versions)
	columns := []any{&replaced.Key.Code, &replaced.Key.Domain, &replaced.Version, &limit}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		limits[replaced] = limit
		return nil
	})
	return limits, err
}

package links

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/erasure/erased"
	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// A link that is deleted or given another external ID can still have a person's fallback, history and conversions.
// former_ids is how an erasure finds it.

type formerID struct {
	digest    digest
	workspace int32
	key       linkkey.Key
	deleted   bool // with this ID
	campaign  string
}

func idDigest(workspace int32, id string) digest { return digestOf(strconv.Itoa(int(workspace)), id) }

func formerIDOf(before, after *Link) formerID {
	f := formerID{digest: idDigest(before.Workspace, before.ExternalID), workspace: before.Workspace, key: before.Key}
	if after.Deleted {
		f.deleted, f.campaign = true, before.Campaign
	}
	return f
}

func queueFormerIDs(batch *pgx.Batch, all []formerID) {
	if len(all) == 0 {
		return
	}
	codes, domains := linkkey.Columns(column(all, func(f formerID) linkkey.Key { return f.key }))
	batch.Queue(`
		INSERT INTO former_ids AS had (digest, workspace_id, code, domain_id, campaign, deleted_at)
		SELECT DISTINCT digest, workspace_id, code, domain_id, nullif(campaign, ''), CASE WHEN deleted THEN now() END
		FROM unnest($1::uuid[], $2::integer[], $3::text[], $4::integer[], $5::text[], $6::boolean[])
			AS f(digest, workspace_id, code, domain_id, campaign, deleted)
		ON CONFLICT (digest, code, domain_id) DO UPDATE SET campaign = coalesce(excluded.campaign, had.campaign),
			deleted_at = coalesce(excluded.deleted_at, had.deleted_at)`,
		column(all, func(f formerID) digest { return f.digest }),
		column(all, func(f formerID) int32 { return f.workspace }),
		codes, domains, column(all, func(f formerID) string { return f.campaign }),
		column(all, func(f formerID) bool { return f.deleted }))
}

// noteFormerIDs is the backfill from the history that earlier versions wrote.
func noteFormerIDs(ctx context.Context, tx pgx.Tx, place string) (next string, err error) {
	type version struct {
		linkkey.Key
		Version    int32
		ExternalID string `json:"-"`
	}
	after, err := page.Decode(place, version{})
	if err != nil {
		return "", err
	}
	versions, err := postgres.Rows[version](ctx, tx, `
		SELECT domain_id, code, version, coalesce(settings->>'external_id', '') FROM link_history
		WHERE (code, domain_id, version) > ($1, $2, $3) ORDER BY code, domain_id, version LIMIT 2000`,
		after.Code, after.Domain, after.Version)
	if err != nil || len(versions) == 0 {
		return "", err
	}
	var former []formerID
	keys := column(versions, func(v version) linkkey.Key { return v.Key })
	err = linkdb.EachLabels(ctx, tx, keys, func(i int, now linkdb.Labels) {
		if id := versions[i].ExternalID; id != "" && (now.ExternalID == nil || *now.ExternalID != id) {
			f := formerID{digest: idDigest(now.Workspace, id), workspace: now.Workspace, key: keys[i]}
			former = append(former, f)
		}
	})
	if err != nil {
		return "", err
	}
	var batch pgx.Batch
	queueFormerIDs(&batch, former)
	return page.Encode(versions[len(versions)-1]), tx.SendBatch(ctx, &batch).Close()
}

// ByExternalIDs returns the links of a campaign that have one of the IDs, in no order.
func (s *Service) ByExternalIDs(ctx context.Context, workspace int32, campaign string, ids []string) ([]*Link, error) {
	// The labels are compared in a form that no index has, or the plan might read the whole campaign.
	having := Selection{}.And(`l.external_id = ANY(?)`, ids).
		And(`hashtext(l.external_id) = ANY(ARRAY(SELECT hashtext(id) FROM unnest(?::text[]) id))`, ids)
	return having.And(`l.workspace_id + 0 = ? AND l.campaign || '' = ?`, workspace, campaign).All(ctx, s.db)
}

// Holder is a link that has, or had, an external ID.
type Holder struct {
	linkkey.Key
	ExternalID string
	// PassedOn says that an edit has taken the ID from the link, and Last that the link was deleted with it.
	PassedOn, Last bool
}

// Holders returns up to limit links that have one of the IDs, and as many that had one.
func (s *Service) Holders(ctx context.Context, workspace int32, ids []string, limit int) ([]Holder, error) {
	holders, err := postgres.Rows[Holder](ctx, s.db, `SELECT domain_id, code, external_id, false, false FROM links
		WHERE external_id = ANY($1) AND workspace_id + 0 = $2
			AND hashtext(external_id) = ANY(ARRAY(SELECT hashtext(id) FROM unnest($1::text[]) id)) LIMIT $3`,
		pgx.QueryExecModeCacheDescribe, ids, workspace, limit)
	if err != nil {
		return nil, err
	}
	digests, named := make([]digest, len(ids)), map[digest]string{}
	for i, id := range ids {
		digests[i] = idDigest(workspace, id)
		named[digests[i]] = id
	}
	rows, _ := s.db.Query(ctx, `SELECT digest, domain_id, code, deleted_at IS NOT NULL FROM former_ids
		WHERE digest = ANY($1) LIMIT $2`, digests, limit)
	return pgx.AppendRows(holders, rows, func(row pgx.CollectableRow) (h Holder, err error) {
		var d digest
		err = row.Scan(&d, &h.Domain, &h.Code, &h.Last)
		h.ExternalID, h.PassedOn = named[d], !h.Last
		return h, err
	})
}

// DeletedOf returns up to limit links that had an external ID when they were deleted from a campaign, and not from
// an earlier one of its name.
func (s *Service) DeletedOf(ctx context.Context, workspace int32, campaign string, limit int) ([]linkkey.Key, error) {
	made, err := postgres.Value[*time.Time](ctx, s.db,
		`SELECT (SELECT created_at FROM campaigns WHERE workspace_id = $1 AND name = $2)`, workspace, campaign)
	if err != nil || made == nil {
		return nil, err
	}
	return postgres.Rows[linkkey.Key](ctx, s.db, `SELECT domain_id, code FROM former_ids
		WHERE workspace_id = $1 AND campaign = $2 AND deleted_at >= $3 LIMIT $4`, workspace, campaign, made, limit)
}

// HeldBy returns a test for the external IDs that the links of a campaign's people have, or were deleted with.
func (s *Service) HeldBy(ctx context.Context, people *erased.People) (func(id string) bool, error) {
	digests, err := postgres.Column[digest](ctx, s.db,
		`SELECT digest FROM former_ids WHERE `+erased.Among+` AND workspace_id = $3 AND campaign = $4`,
		erased.Arguments(people.Links, people.Workspace, people.Campaign)...)
	if err != nil {
		return nil, err
	}
	held := erased.SetOf(digests)
	err = linkdb.EachLabels(ctx, s.db, people.Links, func(_ int, l linkdb.Labels) {
		if l.ExternalID != nil {
			held[idDigest(people.Workspace, *l.ExternalID)] = true
		}
	})
	return func(id string) bool { return held[idDigest(people.Workspace, id)] }, err
}

package links

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/feed"
	"pipit/control/internal/postgres"
	"pipit/shared/behaviour"
	"pipit/shared/linkcache"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// Links go to Postgres as a set of arrays, in which a zero value stands for NULL.
const (
	writtenRows = `unnest($1::text[], $2::integer[], $3::integer[], $4::boolean[], $5::boolean[], $6::text[],
		$7::text[], $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[],
		$15::timestamptz[], $16::timestamptz[], $17::timestamptz[], $18::bigint[], $19::bigint[], $20::boolean[],
		$21::bigint[]`
	editedNames = `version, disabled, deleted, url, title, tags, campaign,
		external_id, options, password, blocked, updated_by, updated_at, starts_at, expires_at, max_clicks, spent,
		paused, archive_id`
	writtenNames = `code, domain_id, ` + editedNames
	editedValues = `r.version, r.disabled, r.deleted, nullif(r.url, ''), nullif(r.title, ''),
		string_to_array(nullif(r.tags, ''), chr(10)), nullif(r.campaign, ''), nullif(r.external_id, ''),
		nullif(r.options, '')::jsonb, nullif(r.password, ''), nullif(r.blocked, ''), nullif(r.updated_by, ''),
		r.updated_at, r.starts_at, r.expires_at, nullif(r.max_clicks, 0), nullif(r.spent, 0), nullif(r.paused, false),
		nullif(r.archive_id, 0)`

	fixedNames = `workspace_id, spelling, created_by, created_at, imported, imported_bots, imported_gone,
		claim, clocked`
	insertLinks = `INSERT INTO links (` + writtenNames + `, ` + fixedNames + `)
		SELECT r.code, r.domain_id, ` + editedValues + `,
		r.workspace_id, nullif(r.spelling, ''), r.created_by, r.created_at,
		nullif(r.imported, 0), nullif(r.imported_bots, 0), nullif(r.imported_gone, 0),
		nullif(r.claim, 0), nullif(r.clocked, false)
		FROM ` + writtenRows + `, $22::integer[], $23::text[], $24::text[], $25::timestamptz[],
		$26::bigint[], $27::bigint[], $28::bigint[], $29::integer[], $30::boolean[])
		AS r(` + writtenNames + `, ` + fixedNames + `)`
)

// updateLinks takes updateArguments.
func updateLinks(tx pgx.Tx) string {
	return `UPDATE links l SET (` + editedNames + `) = (` + editedValues + `),
		claim = CASE WHEN NOT r.deleted THEN l.claim END
		FROM ` + writtenRows + `) AS r(` + writtenNames + `)
		WHERE l.code = r.code AND l.domain_id = r.domain_id` + postgres.DialectOf(tx).Prune("l.code", "$1")
}

// column takes one field of each item, in the form that pgx encodes without reflection.
func column[Item, T any](items []Item, field func(Item) T) pgtype.FlatArray[T] {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = field(item)
	}
	return values
}

func updateArguments(links []*Link) []any {
	return []any{
		column(links, func(l *Link) string { return l.Code }),
		column(links, func(l *Link) int32 { return int32(l.Domain) }),
		column(links, func(l *Link) int32 { return int32(l.Version) }),
		column(links, func(l *Link) bool { return l.Disabled }),
		column(links, func(l *Link) bool { return l.Deleted }),
		column(links, (*Link).storedURL),
		column(links, func(l *Link) string { return l.Title }),
		column(links, func(l *Link) string { return strings.Join(l.Tags, "\n") }), // unnest cannot take a list of lists
		column(links, func(l *Link) string { return l.Campaign }),
		column(links, func(l *Link) string { return l.ExternalID }),
		column(links, func(l *Link) string { return optionsJSON(&l.Options) }),
		column(links, func(l *Link) string { return l.PasswordHash }),
		column(links, func(l *Link) string { return l.Blocked }),
		column(links, func(l *Link) string { return l.UpdatedBy }),
		column(links, func(l *Link) pgtype.Timestamptz { return timestamp(l.UpdatedAt) }),
		column(links, func(l *Link) pgtype.Timestamptz { return timestamp(l.StartsAt) }),
		column(links, func(l *Link) pgtype.Timestamptz { return timestamp(l.ExpiresAt) }),
		column(links, func(l *Link) int64 { return l.MaxClicks }),
		column(links, func(l *Link) int64 { return l.Spent }),
		column(links, func(l *Link) bool { return l.Paused }),
		column(links, (*Link).templateID),
	}
}

func insertArguments(links []*Link) []any {
	return append(updateArguments(links),
		column(links, func(l *Link) int32 { return l.Workspace }),
		column(links, func(l *Link) string { return l.Spelling }),
		column(links, func(l *Link) string { return l.CreatedBy }),
		column(links, func(l *Link) pgtype.Timestamptz { return timestamp(&l.CreatedAt) }),
		column(links, func(l *Link) int64 { return l.Imported.Clicks }),
		column(links, func(l *Link) int64 { return l.Imported.Bots }),
		column(links, func(l *Link) int64 { return l.Imported.Gone }),
		column(links, func(l *Link) int32 { return l.claim }),
		column(links, func(l *Link) bool { return l.clocked }),
	)
}

func timestamp(t *time.Time) pgtype.Timestamptz {
	if t == nil {
		return pgtype.Timestamptz{}
	}
	return pgtype.Timestamptz{Time: *t, Valid: true}
}

func optionsJSON(o *behaviour.Options) string {
	if (&behaviour.Behaviour{Options: *o}).Plain() {
		return ""
	}
	return string(mustJSON(o))
}

// mustJSON encodes checked settings, which cannot fail.
func mustJSON[T any](value T) []byte {
	b, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return b
}

// queueAudit records that the actor wrote the links.
func (s *Service) queueAudit(
	ctx context.Context, batch *pgx.Batch, actor access.Actor, action, detail string, links []*Link,
) {
	actor.QueueRecord(batch, action, detail, len(links), func(i int) string {
		if d, err := s.domains.ByID(ctx, links[i].Domain); err == nil {
			return d.Name + "/" + links[i].Spelled()
		}
		return links[i].String()
	})
}

func queueCampaigns(batch *pgx.Batch, links []*Link) {
	type campaign struct {
		workspace int32
		name      string
	}
	seen := map[campaign]bool{}
	for _, l := range links {
		if c := (campaign{l.Workspace, l.Campaign}); c.name != "" && !seen[c] {
			seen[c] = true
			batch.Queue(`INSERT INTO campaigns (workspace_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
				c.workspace, c.name)
		}
	}
}

func queueImported(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, links []*Link) error {
	var imported []analytics.ImportedLink
	for _, l := range links {
		if l.Imported != (analytics.Imported{}) {
			imported = append(imported, analytics.ImportedLink{
				Key: l.Key, Workspace: l.Workspace, Campaign: l.Campaign, Tags: l.Tags, Imported: l.Imported,
			})
		}
	}
	return analytics.QueueImported(ctx, tx, batch, imported)
}

// Commit sends a transaction's last statements, the feed's event and the commit.
func Commit(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, written []*Link) (head wire.Cursor, err error) {
	if len(written) > 0 {
		changes := column(written, func(l *Link) wire.Change { return wire.Change{Key: l.Key, Version: l.Version} })
		if err := feed.Queue(batch, &wire.Changes{Links: changes}, &head); err != nil {
			return head, err
		}
		queueHolds(batch, written)
	}
	err = postgres.CommitWith(ctx, tx, batch)
	return head, err
}

// Publish tells the edges and Redis of a committed write. What Redis misses here, its repair brings later.
func (s *Service) Publish(ctx context.Context, head wire.Cursor, written []*Link) {
	if len(written) == 0 {
		return
	}
	s.onCommit()
	PutInCache(ctx, s.cache, Keys(written), column(written, func(l *Link) wire.Link { return l.ForEdge(head.Stamp()) }))
}

// PutInCache writes links to Redis, if it can.
func PutInCache(ctx context.Context, cache *linkcache.Cache, keys []linkkey.Key, links []wire.Link) {
	if err := cache.Put(context.WithoutCancel(ctx), keys, links); err != nil {
		slog.Debug("could not write links to Redis", "error", err)
	}
}

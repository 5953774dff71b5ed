package pgstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/analytics"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

func writePacks(ctx context.Context, tx pgx.Tx, in *analytics.Intake) error {
	var packs []analytics.Run
	for _, r := range in.Runs {
		if r.Expired {
			continue
		}
		for clicks := range slices.Chunk(r.Clicks, analytics.MaxPackClicks) {
			packs = append(packs, analytics.Run{Link: r.Link, Clicks: clicks, Slot: r.Slot})
		}
	}
	if len(packs) == 0 {
		return nil
	}
	var data []byte
	columns := []string{"first_at", "domain_id", "workspace_id", "slot", "code", "campaign", "external_id", "tags", "pack"}
	rows := pgx.CopyFromSlice(len(packs), func(i int) ([]any, error) {
		p, link := &packs[i], packs[i].Link
		data = analytics.AppendPack(data[:0], in.Dictionary, p.Clicks)
		return []any{
			p.Start(), int32(link.Key.Domain), link.Workspace, p.Slot, link.Key.Code,
			link.Campaign, link.ExternalID, link.Tags, data,
		}, nil
	})
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"click_packs"}, columns, rows)
	return err
}

// packColumns is what eachPack reads, from click_packs as p.
const packColumns = `p.id, p.first_at, p.workspace_id, p.code, p.domain_id, coalesce(p.external_id, ''), p.pack`

// loosePacks joins link_days, as d, to its packs that are not folded and lie
// between @from and @to. The links' codes are in @codes.
func loosePacks(tx pgx.Tx) string {
	return ` CROSS JOIN LATERAL (
		SELECT * FROM click_packs
		WHERE code = d.code AND domain_id = d.domain_id AND slot = d.slot AND id > d.folded
			AND first_at >= d.loose_from AND first_at < (d.day + 1) * 86400000::bigint
			AND first_at >= @from AND first_at < @to` + postgres.DialectOf(tx).Narrow("code", "@codes") + `) p `
}

// packRow is a row of click_packs.
type packRow struct {
	analytics.Pack
	id, firstAt int64
	workspace   int32
	key         linkkey.Key
	externalID  string
}

// eachPack runs a query for packColumns. A row is valid during its visit only.
func eachPack(ctx context.Context, tx pgx.Tx, sql string, args pgx.NamedArgs, visit func(*packRow)) error {
	rows, _ := tx.Query(ctx, sql, args)
	var row packRow
	var data pgtype.DriverBytes
	columns := []any{&row.id, &row.firstAt, &row.workspace, &row.key.Code, &row.key.Domain, &row.externalID, &data}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		if err := row.Decode(data, row.firstAt); err != nil {
			return analytics.Unreadable(fmt.Sprint("pack ", row.id), err)
		}
		visit(&row)
		return nil
	})
	return err
}

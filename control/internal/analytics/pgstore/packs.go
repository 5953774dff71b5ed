package pgstore

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/analytics"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

func writePacks(ctx context.Context, tx pgx.Tx, d *analytics.Dictionary, runs []*analytics.Run) error {
	var packs []analytics.Run
	for _, r := range runs {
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
	columns := []string{
		"first_at", "domain_id", "workspace_id", "slot", "code", "campaign", "external_id",
		"tags", "pack", "suspicions",
	}
	rows := pgx.CopyFromSlice(len(packs), func(i int) ([]any, error) {
		p, link := &packs[i], packs[i].Link
		data = analytics.AppendPack(data[:0], d, p.Clicks)
		return []any{
			p.Start(), int32(link.Key.Domain), link.Workspace, p.Slot, link.Key.Code,
			link.Campaign, link.ExternalID, link.Tags, data, packSuspicions(p.Clicks),
		}, nil
	})
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"click_packs"}, columns, rows)
	return err
}

// eachPack reads either of these. An early click is a pack of one.
const (
	packColumns = `id, first_at, workspace_id, code, domain_id, coalesce(external_id, ''), pack, suspicions,
		NULL::integer AS visitor, 0::smallint AS suspicion`
	earlyColumns = earlyID + ` AS id, ` + earlyAt + ` AS first_at, workspace_id, code, domain_id,
		coalesce(external_id, ''), traits, NULL::bytea, visitor, suspicion`
)

// loosePacks joins link_days, as d, to the packColumns, as p, of its packs that are not folded
// and lie between @from and @to. The links' codes are in @codes.
func loosePacks(tx pgx.Tx) string {
	return ` CROSS JOIN LATERAL (
		SELECT ` + packColumns + ` FROM click_packs
		WHERE code = d.code AND domain_id = d.domain_id AND slot = d.slot AND id > d.folded
			AND first_at >= d.loose_from AND first_at < (d.day + 1) * 86400000::bigint
			AND first_at >= @from AND first_at < @to` + postgres.DialectOf(tx).Narrow("code", "@codes") + `) p `
}

// packRow is a row of click_packs or early_clicks.
type packRow struct {
	analytics.Pack
	id, firstAt int64
	workspace   int32
	key         linkkey.Key
	externalID  string
}

// eachPack runs a query for packColumns or earlyColumns. A row is valid during its visit only.
func eachPack(ctx context.Context, tx pgx.Tx, sql string, args pgx.NamedArgs, visit func(*packRow) error) error {
	rows, _ := tx.Query(ctx, sql, args)
	var (
		row              packRow
		data, suspicions pgtype.DriverBytes
		visitor          pgtype.Int4
		why              int16
	)
	columns := []any{
		&row.id, &row.firstAt, &row.workspace, &row.key.Code, &row.key.Domain, &row.externalID,
		&data, &suspicions, &visitor, &why,
	}
	_, err := pgx.ForEachRow(rows, columns, func() (err error) {
		if visitor.Valid {
			row.Texts = row.Texts[:0]
			row.Clicks = append(row.Clicks[:0], earlyRecord(row.firstAt, visitor.Int32, analytics.Suspicion(why)))
			err = decodeTraits(data, &row.Dictionary, &row.Clicks[0])
		} else {
			err = DecodePack(&row.Pack, row.firstAt, data, suspicions)
		}
		if err != nil {
			return analytics.Unreadable("clicks of "+row.key.String(), err)
		}
		return visit(&row)
	})
	return err
}

package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
)

// Page implements analytics.Store.
func (s *Store) Page(ctx context.Context, p *analytics.Pager) error {
	return s.answer(ctx, p.Question, func(tx pgx.Tx) error { return fillPage(ctx, tx, p) })
}

// fillPage reads packs in order. One holds a click or hundreds, so it asks for as
// many as the last ones suggest that it needs.
func fillPage(ctx context.Context, tx pgx.Tx, p *analytics.Pager) error {
	from := max(period.RoundDown(p.Range.From, period.Quarter), p.Horizon, p.Cursor.At)
	args := p.Args(period.Range{From: from, To: p.Range.To})
	where := p.Where()
	if p.ExternalID != "" {
		where, args["external_id"] = where+`AND external_id = @external_id`, p.ExternalID
	}
	for want, read := 32, 0; ; {
		args["first_at"], args["id"], args["packs"] = p.Cursor.At, p.Cursor.ID, want
		before := read
		err := eachPack(ctx, tx, `SELECT `+packColumns+` FROM click_packs p WHERE`+where+`
			AND first_at >= @from AND first_at < @to AND (first_at, id) >= (@first_at, @id)
			ORDER BY first_at, id LIMIT @packs`, args, func(row *packRow) {
			read++
			addToPage(p, row)
		})
		if err != nil || p.More || read-before < want {
			return err
		}
		args["from"] = p.Cursor.At
		want = min(32+(p.Limit-len(p.Page))*read/(len(p.Page)+1), 8*read, analytics.MaxPage)
	}
}

func addToPage(p *analytics.Pager, row *packRow) {
	if p.More {
		return
	}
	if row.id != p.Cursor.ID {
		p.Cursor = analytics.Cursor{At: row.firstAt, ID: row.id}
	}
	for ; p.Cursor.Index < int64(len(row.Clicks)); p.Cursor.Index++ {
		c := &row.Clicks[p.Cursor.Index]
		if !p.Range.Holds(c.At) || !p.Matches(&row.Dictionary, c) {
			continue
		}
		p.More = len(p.Page) == p.Limit
		if p.More {
			return
		}
		p.Page = append(p.Page, row.Expand(c, row.key, row.externalID, p.Zone))
	}
}

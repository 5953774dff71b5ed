package reports

import (
	"context"
	"io"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/conversions"
	"pipit/control/internal/money"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/transfer/table"
	"pipit/shared/zone"
)

// ConversionQuestion picks single conversions.
type ConversionQuestion struct {
	Scope
	From    string `query:"from" doc:"A time in RFC 3339, or a date in tz."`
	To      string `query:"to" doc:"The first moment after the range, or a date, which is then the last day within it."`
	TZ      string `query:"tz" doc:"An IANA zone. UTC unless set."`
	Channel string `query:"channel"`
	Rule    string `query:"rule"`
	conversions.Filter
}

// SingleConversions returns a page of leads, sales and refunds, newest first.
func (s *Service) SingleConversions(
	ctx context.Context, actor access.Actor, asked ConversionQuestion, request page.Request,
) (list page.Of[conversions.Conversion], err error) {
	within := Range{From: asked.From, To: asked.To, TZ: asked.TZ, Channel: asked.Channel, Rule: asked.Rule}
	q, _, err := s.query(ctx, actor, Question{Scope: asked.Scope, Range: within})
	if err != nil {
		return list, err
	}
	return s.Conversions.List(ctx, q, asked.Filter, request)
}

// DownloadConversions checks a question, and returns a function that writes all of its conversions as CSV or NDJSON.
func (s *Service) DownloadConversions(
	ctx context.Context, actor access.Actor, asked ConversionQuestion, asCSV bool,
) (func(io.Writer) error, error) {
	location, err := zone.Load(asked.TZ)
	if err != nil {
		return nil, problem.Invalid("tz", "%v", err)
	}
	each, err := walkPages(conversions.MaxBatch, func(request page.Request) (page.Of[conversions.Conversion], error) {
		return s.SingleConversions(ctx, actor, asked, request)
	})
	if !asCSV {
		return each.writeNDJSON, err
	}
	cells := func(c *conversions.Conversion) []string { return cellsOf(c, location) }
	return func(w io.Writer) error {
		out := table.NewPlainCSV(w)
		if err := each.writeRows(out.Write, conversionColumns, cells); err != nil {
			return err
		}
		return out.Close()
	}, err
}

var conversionColumns = strings.Fields(`id type amount currency at refund_of customer_id external_id campaign
	domain code tags rule channel attributed_by clicked_at`)

// cellsOf gives the amount in major units, as a spreadsheet's reader expects.
func cellsOf(c *conversions.Conversion, location *time.Location) []string {
	var amount, clickedAt string
	if c.Currency != "" {
		amount = money.Amount{Currency: c.Currency, Amount: c.Amount}.Decimal()
	}
	if c.ClickedAt != nil {
		clickedAt = c.ClickedAt.In(location).Format(time.RFC3339Nano)
	}
	cells := []string{
		c.ID, c.Type, amount, c.Currency, c.At.In(location).Format(time.RFC3339Nano), c.RefundOf, c.CustomerID,
		c.ExternalID, c.Campaign, c.Domain, c.Code, strings.Join(c.Tags, ", "), c.Rule, c.Channel, c.AttributedBy,
		clickedAt,
	}
	for i := range cells {
		cells[i] = table.DefuseID(cells[i])
	}
	return cells
}

package orders

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/conversions"
	"pipit/control/internal/money"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
	"pipit/shared/behaviour"
)

// order is a row that has been read.
type order struct {
	line int
	conversions.Draft
	refunded int64 // in all, as the shop has it now
	settled  int64 // the part of that which is recorded
}

// reader turns rows into orders.
type reader struct {
	Options
	columns columns
	// marks has the decimal mark that the file's amounts prove for each currency, or 0 where they disagree.
	marks map[string]money.Mark
	// dateOrder is the same for dates.
	dateOrder   table.DateOrder
	datesDiffer bool
}

// survey learns from a row how to read the ambiguous values of others.
func (r *reader) survey(row table.Row) {
	if w, err := money.Read(r.columns.cell(row, "amount"), r.currency(row)); err == nil && w.Proves() != 0 {
		if known, seen := r.marks[w.Currency]; !seen {
			r.marks[w.Currency] = w.Proves()
		} else if known != w.Proves() {
			r.marks[w.Currency] = 0
		}
	}
	if proven := table.OrderOf(r.columns.cell(row, "at")); proven != "" {
		r.datesDiffer = r.datesDiffer || r.dateOrder != "" && r.dateOrder != proven
		r.dateOrder = proven
	}
}

func (r *reader) currency(row table.Row) string {
	return cmp.Or(r.columns.cell(row, "currency"), r.Currency)
}

// unpaid are the statuses, as table.Key spells them, of an order that has earned nothing yet or never will.
var unpaid = strings.Fields(`pending pendingpayment awaitingpayment unpaid onhold draft checkoutdraft incomplete
	cancelled canceled voided void failed declined expired storniert`)

// status leaves out the prefix that WooCommerce's own statuses can have.
func (r *reader) status(row table.Row) string {
	return table.Key(strings.TrimPrefix(r.columns.cell(row, "status"), "wc-"))
}

// continues reports a further line of the order above, on which shops leave the total out.
func (r *reader) continues(row, above table.Row) bool {
	id := r.columns.cell(row, "id")
	return id != "" && id == r.columns.cell(above, "id") &&
		r.columns.cell(row, "amount") == "" && r.columns.cell(row, "type") == ""
}

func (r *reader) read(row table.Row) (o order, err error) {
	cell := func(field string) string { return r.columns.cell(row, field) }
	for _, field := range [...]string{"id", "refund_of", "external_id", "customer_id"} {
		if r.columns.has(field) && row.Spoilt(r.columns[field]) != nil {
			return o, fmt.Errorf("%s: %q has been spoilt by a spreadsheet; export the file again", field, cell(field))
		}
	}
	o = order{line: row.Line, Draft: conversions.Draft{
		ID: cell("id"), Type: cmp.Or(strings.ToLower(cell("type")), conversions.Sale), RefundOf: cell("refund_of"),
		ClickID: clickIDIn(cell("click_id")), ExternalID: cell("external_id"), CustomerID: cell("customer_id"),
	}}
	if o.RefundOf != "" && cell("type") == "" {
		o.Type = conversions.Refund
	}
	if o.ExternalID != "" {
		o.Campaign = cmp.Or(cell("campaign"), r.Campaign)
	}
	if err := r.readTime(&o, cell("at")); err != nil {
		return o, fmt.Errorf("date: %w", err)
	}
	if o.Type == conversions.Lead {
		return o, nil
	}
	return o, r.readMoney(&o, row)
}

// clickIDIn also takes the address of the page on which the visitor arrived.
func clickIDIn(text string) string {
	if !strings.ContainsAny(text, "/?") {
		return text
	}
	page, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return page.Query().Get(behaviour.ClickIDParameter)
}

func (r *reader) readTime(o *order, text string) error {
	if !r.columns.has("at") {
		return nil
	}
	dates := r.Dates
	if !r.datesDiffer {
		dates.Order = cmp.Or(dates.Order, r.dateOrder)
	}
	at, err := dates.Parse(text)
	// A spreadsheet writes a bare date as its midnight, and the reverse.
	o.At, o.AllDay = &at, calendar.BeginsDay(at.In(cmp.Or(dates.Zone, time.UTC)).Truncate(time.Second))
	return err
}

func (r *reader) readMoney(o *order, row table.Row) error {
	paid, err := r.amount(r.columns.cell(row, "amount"), r.currency(row))
	if err != nil {
		return fmt.Errorf("amount: %w", err)
	}
	if paid.Amount < 0 && o.Type != conversions.Refund {
		return fmt.Errorf("amount: %s is negative; a refund needs its sale's ID in a column named refund_of", paid)
	}
	o.Amount, o.Currency = new(max(paid.Amount, -paid.Amount)), paid.Currency
	switch text, status := r.columns.cell(row, "refunded"), r.status(row); {
	case o.Type != conversions.Sale:
	case !table.Missing(text):
		back, err := r.amount(text, paid.Currency)
		if err != nil {
			return fmt.Errorf("refunded: %w", err)
		}
		o.refunded = max(back.Amount, -back.Amount)
	case status == "refunded":
		o.refunded = paid.Amount
	case status == "partiallyrefunded":
		return option.Errorf(
			"the order is partly refunded, and no column says by how much; name it with %s refunded=NAME", optionColumn)
	}
	return nil
}

func (r *reader) amount(text, currency string) (money.Amount, error) {
	written, err := money.Read(text, currency)
	if errors.Is(err, money.ErrWhichCurrency) {
		return money.Amount{}, option.Errorf("%w; say which with %s", err, optionCurrency)
	} else if err != nil {
		return money.Amount{}, err
	}
	amount, err := written.Amount(cmp.Or(r.Decimal, r.marks[written.Currency]))
	if errors.Is(err, money.ErrWhichMark) {
		return amount, option.Errorf("%w; say what stands before decimals with %s point or %[2]s comma",
			err, optionDecimal)
	}
	return amount, err
}

// A stage is one pass over the file. An export may list its newest order first, so what depends on another
// conversion comes in a later one.
type stage int

const (
	ownOrigin stage = iota
	byCustomer
	refunds
	numStages
)

func (o *order) stage() stage {
	switch {
	case o.Type == conversions.Refund:
		return refunds
	case o.ClickID == "" && o.ExternalID == "":
		return byCustomer
	}
	return ownOrigin
}

func (r *reader) isUnpaid(row table.Row) bool { return slices.Contains(unpaid, r.status(row)) }

package orders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"pipit/control/internal/access"
	"pipit/control/internal/conversions"
	"pipit/control/internal/money"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/option"
	"pipit/control/internal/transfer/table"
)

// Options say what cannot be told from a file. Each is optional.
type Options struct {
	Table    table.Options
	Dates    table.Dates
	Columns  map[string]string // a name or number for each of Fields; an empty one leaves the field out
	Currency string            // of rows that name none
	Campaign string            // likewise
	Decimal  money.Mark
}

// Answer is what became of a draft.
type Answer struct {
	Repeated     bool   `json:"repeated"`
	Refunded     int64  `json:"refunded"`
	Error        string `json:"error"`
	Unattributed bool   `json:"unattributed"`
}

// Send records drafts, and returns an answer for each.
type Send func(ctx context.Context, drafts []conversions.Draft, dryRun bool) ([]Answer, error)

// Within sends to a service in this process.
func Within(service *conversions.Service, actor access.Actor) Send {
	return func(ctx context.Context, drafts []conversions.Draft, dryRun bool) ([]Answer, error) {
		results, err := service.RecordAll(ctx, actor, drafts, dryRun)
		answers := make([]Answer, len(results))
		for i, r := range results {
			answers[i] = Answer{Repeated: r.Repeated, Refunded: r.Refunded}
			if r.Err != nil {
				answers[i] = Answer{Error: r.Err.Error(), Unattributed: errors.Is(r.Err, conversions.ErrUnattributed)}
			}
		}
		return answers, err
	}
}

// Import is one reading of a file. It can be repeated, also with a later export that overlaps.
type Import struct {
	Options
	File   table.File
	DryRun bool
	Send   Send
	// ForForm has the reasons of refusals name a form's controls in place of flags.
	ForForm bool
	// Progress, if set, is told of each row that is read.
	Progress transfer.Progress
}

// Summary says what an import did, or in a dry run would do.
type Summary struct {
	DryRun       bool              `json:"dry_run"`
	Columns      map[string]string `json:"columns"` // the heading of each field
	Recorded     int64             `json:"recorded"`
	Refunds      int64             `json:"refunds"` // among those recorded
	Revenue      money.Sum         `json:"revenue"` // of those recorded
	Repeated     int64             `json:"repeated"`
	Unpaid       int64             `json:"unpaid"`
	Unattributed transfer.Findings `json:"unattributed"`
	Refused      transfer.Findings `json:"refused"`
}

// job is an Import under way.
type job struct {
	Import
	reader  reader
	summary Summary
	rows    int64
	stages  [numStages]bool // those that the file has
	pending []order

	postponed map[int]bool      // the lines whose click or recipient finds no link, which leaves their customer
	cancelled []order           // unpaid orders with a refund, which an earlier import may have recorded
	owed      map[string]*order // by ID, the sales of which the shop has refunded more than was recorded
}

// Do returns what has been done so far, also with an error.
func (i Import) Do(ctx context.Context) (Summary, error) {
	if _, known := money.Code(i.Currency); !known && i.Currency != "" {
		return Summary{}, optionCurrency.Invalid("%.20q is not an ISO 4217 code such as EUR", i.Currency)
	}
	j := &job{Import: i, reader: reader{Options: i.Options, marks: map[string]money.Mark{}}}
	j.summary = Summary{DryRun: i.DryRun, Columns: map[string]string{}}
	j.postponed, j.owed = map[int]bool{}, map[string]*order{}
	err := j.eachRow(ctx, func(row table.Row) error {
		j.reader.survey(row)
		j.rows++
		j.report("checking", j.rows, 0)
		return nil
	})
	for s := ownOrigin; s < numStages && err == nil; s++ {
		if s == ownOrigin || j.stages[s] {
			err = j.pass(ctx, s)
		}
	}
	if err == nil {
		err = j.settle(ctx)
	}
	for _, findings := range []transfer.Findings{j.summary.Unattributed, j.summary.Refused} {
		slices.SortStableFunc(findings.First, func(a, b transfer.Finding) int { return a.Line - b.Line })
	}
	return j.summary, err
}

var stageNames = [numStages]string{"orders", "customers' orders", "refunds"}

func (j *job) report(stage string, done, total int64) {
	if j.Progress != nil {
		j.Progress(stage, done, total)
	}
}

// eachRow visits the first row of each order.
func (j *job) eachRow(ctx context.Context, visit func(table.Row) error) error {
	t, err := table.Open(table.Until(ctx, j.File), j.Table, j.score)
	if err != nil {
		return err
	}
	defer func() { _ = t.Close() }()
	j.reader.columns, err = j.findColumns(t)
	if err != nil {
		return err
	}
	for field, at := range j.reader.columns {
		j.summary.Columns[field] = cmp.Or(t.Header.Cell(at), fmt.Sprint("column ", at+1))
	}
	for above := t.Header; ; {
		row, err := t.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case row.Blank() || row.Fault == nil && j.reader.continues(row, above):
			continue
		}
		if err := visit(row); err != nil {
			return err
		}
		above = row
	}
}

// pass sends the orders of a stage, and notes which stages the file has. The first also counts the rows that are not
// sent at all.
func (j *job) pass(ctx context.Context, s stage) error {
	var done int64
	err := j.eachRow(ctx, func(row table.Row) error {
		done++
		j.report(stageNames[s], done, j.rows)
		o, err := j.reader.read(row)
		switch unpaid := row.Fault == nil && j.reader.isUnpaid(row); {
		case !unpaid && err == nil && row.Fault == nil:
			j.queue(o, s)
		case s != ownOrigin:
		case unpaid && err == nil && o.refunded > 0:
			j.cancelled = append(j.cancelled, o)
		case unpaid:
			j.summary.Unpaid++
		default:
			j.refuse(row.Line, cmp.Or(row.Fault, err))
		}
		if len(j.pending) < conversions.MaxBatch {
			return nil
		}
		if err := j.postpone(ctx, s); err != nil {
			return err
		}
		return j.flush(ctx)
	})
	if err != nil {
		return err
	}
	if err := j.postpone(ctx, s); err != nil {
		return err
	}
	if err := j.lookUpCancelled(ctx); err != nil {
		return err
	}
	// A dry run stores nothing, so its stages must share a batch to see each other.
	if j.DryRun && slices.Contains(j.stages[s+1:], true) {
		return nil
	}
	return j.flush(ctx)
}

// queue notes an order's stage, and adds the order to the pending ones if that is the current stage.
func (j *job) queue(o order, current stage) {
	s := o.stage()
	if j.postponed[o.line] {
		s = byCustomer
	}
	j.stages[s] = true
	if s == current {
		j.pending = append(j.pending, o)
	}
}

// postpone leaves to the customers' stage the pending orders that only their customer can credit. A dry run without
// the customers shows which those are.
func (j *job) postpone(ctx context.Context, current stage) error {
	if current != ownOrigin {
		return nil
	}
	var asked []order
	for _, o := range j.pending {
		if o.CustomerID != "" {
			o.CustomerID = ""
			asked = append(asked, o)
		}
	}
	answers, err := j.send(ctx, asked, true)
	if err != nil {
		return err
	}
	for i, o := range asked {
		if answers[i].Unattributed {
			j.postponed[o.line] = true
			j.stages[byCustomer] = true
		}
	}
	j.pending = slices.DeleteFunc(j.pending, func(o order) bool { return j.postponed[o.line] })
	return nil
}

func (j *job) refuse(line int, err error) {
	reason := err.Error()
	if j.ForForm {
		_, reason = option.ForForm(err)
	}
	j.summary.Refused.Add(line, reason)
}

// flush sends the pending orders.
func (j *job) flush(ctx context.Context) error {
	answers, err := j.send(ctx, j.pending, j.DryRun)
	if err != nil {
		return err
	}
	for i, o := range j.pending {
		j.count(o, answers[i])
		j.noteRefund(o, answers[i])
	}
	// Only now, since a sale's answer includes the refunds of its own batch.
	for i, o := range j.pending {
		j.noteOwed(o, answers[i])
	}
	j.pending = nil
	return nil
}

func (j *job) send(ctx context.Context, orders []order, dryRun bool) ([]Answer, error) {
	if len(orders) == 0 {
		return nil, nil
	}
	drafts := make([]conversions.Draft, len(orders))
	for i := range orders {
		drafts[i] = orders[i].Draft
	}
	return j.Send(ctx, drafts, dryRun)
}

func (j *job) count(o order, answer Answer) {
	switch s := &j.summary; {
	case answer.Unattributed:
		s.Unattributed.Add(o.line, answer.Error)
	case answer.Error != "":
		s.Refused.Add(o.line, answer.Error)
	case answer.Repeated:
		s.Repeated++
	case o.Type == conversions.Refund:
		s.Recorded, s.Refunds = s.Recorded+1, s.Refunds+1
		s.Revenue = s.Revenue.Plus(money.Amount{Currency: o.Currency, Amount: -*o.Amount})
	case o.Type == conversions.Sale:
		s.Recorded++
		s.Revenue = s.Revenue.Plus(money.Amount{Currency: o.Currency, Amount: *o.Amount})
	default:
		s.Recorded++
	}
}

package orders

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"pipit/control/internal/conversions"
	"pipit/control/internal/money"
)

// noteOwed keeps a sale of which the shop has refunded more than is recorded.
func (j *job) noteOwed(o order, answer Answer) {
	if answer.Error != "" || o.refunded <= answer.Refunded {
		return
	}
	// Some shops repeat an order's figures on each of its lines.
	if known := j.owed[o.ID]; known == nil || known.refunded < o.refunded {
		o.settled = answer.Refunded
		j.owed[o.ID] = &o
	}
}

// noteRefund takes a new refund that has a row of its own off what its sale is owed.
func (j *job) noteRefund(o order, answer Answer) {
	sale := j.owed[o.RefundOf]
	if sale != nil && answer.Error == "" && !answer.Repeated {
		sale.settled += *o.Amount
	}
}

// lookUpCancelled finds by a dry run which of the cancelled orders are recorded, and so are owed their refunds.
func (j *job) lookUpCancelled(ctx context.Context) error {
	for batch := range slices.Chunk(j.cancelled, conversions.MaxBatch) {
		answers, err := j.send(ctx, batch, true)
		if err != nil {
			return err
		}
		seen := map[string]bool{} // an order's second line repeats its first, whether that is recorded or not
		for i, o := range batch {
			answer := answers[i]
			if seen[o.ID] || answer.Unattributed || answer.Error == "" && !answer.Repeated {
				j.summary.Unpaid++
			} else {
				j.count(o, answer)
				j.noteOwed(o, answer)
			}
			seen[o.ID] = true
		}
	}
	j.cancelled = nil
	return nil
}

// settle records what the shop has refunded beyond all other refunds, and so comes last.
func (j *job) settle(ctx context.Context) error {
	var refunds []order
	for _, o := range slices.SortedFunc(maps.Values(j.owed), func(a, b *order) int { return a.line - b.line }) {
		more := o.refunded - o.settled
		switch {
		case o.refunded > *o.Amount:
			total := money.Amount{Currency: o.Currency, Amount: o.refunded}
			j.refuse(o.line, fmt.Errorf("refunded: %s is more than the order's amount", total))
		case more > 0:
			// Named by the new total, so that two imports at once make one refund.
			refunds = append(refunds, order{line: o.line, Draft: conversions.Draft{
				ID: fmt.Sprintf("%s/refunded-%d", o.ID, o.refunded), Type: conversions.Refund, RefundOf: o.ID,
				Amount: &more, Currency: o.Currency, At: o.At,
			}})
		}
	}
	if j.DryRun { // which has not stored the sales that these need
		for _, o := range refunds {
			j.count(o, Answer{})
		}
		return nil
	}
	for batch := range slices.Chunk(refunds, conversions.MaxBatch) {
		j.pending = batch
		if err := j.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

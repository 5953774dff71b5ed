package conversions

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/money"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// ledger is what a transaction knows of its workspace's conversions. It holds the workspace's lock, so what it has
// read stays true, and all is decided in memory.
type ledger struct {
	*job
	rows    map[digest]*row
	ties    map[string][]origin // by customer
	added   []*row
	refunds map[digest]int64 // that are new, by sale
}

// commit decides each item, and stores the new ones.
func (j *job) commit(ctx context.Context, tx pgx.Tx, dryRun bool) error {
	l, err := j.openLedger(ctx, tx)
	if err != nil {
		return err
	}
	var accepted []*item
	var rows []*row
	for _, it := range j.items {
		r, repeated, err := l.enter(ctx, *it)
		*it.result = Result{Repeated: repeated, Err: err}
		if err == nil {
			accepted, rows = append(accepted, it), append(rows, r)
		}
	}
	described, err := j.describe(ctx, tx, j.known, rows)
	if err != nil {
		return err
	}
	var recorded []Conversion
	for i, it := range accepted {
		it.result.Conversion = described[i]
		if !it.result.Repeated {
			recorded = append(recorded, described[i])
		}
	}
	if dryRun || len(recorded) == 0 {
		return nil
	}
	return l.write(ctx, tx, recorded)
}

func (j *job) openLedger(ctx context.Context, tx pgx.Tx) (*ledger, error) {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, $2)`, postgres.LockConversions, j.actor.Workspace)
	if err != nil {
		return nil, err
	}
	var digests []digest
	var customers []string
	for _, it := range j.items {
		digests = append(digests, it.digest)
		if it.Type == Refund {
			digests = append(digests, j.digestOf(j.actor.Workspace, it.RefundOf))
		} else if it.wantsOrigin() && it.CustomerID != "" {
			customers = append(customers, it.CustomerID)
		}
	}
	rows, err := readRows(ctx, tx, `WHERE digest = ANY($1)`, digests)
	if err != nil {
		return nil, err
	}
	l := &ledger{job: j, rows: map[digest]*row{}, ties: map[string][]origin{}, refunds: map[digest]int64{}}
	for _, r := range rows {
		l.rows[r.digest] = r
	}
	if len(customers) == 0 {
		return l, nil
	}
	rows, err = readRows(ctx, tx, `WHERE customer_id = ANY($1) AND workspace_id = $2 AND attributed_by = ANY($3)`,
		customers, j.actor.Workspace, []string{byClick, byRecipient})
	for _, r := range rows {
		l.tie(r)
	}
	return l, err
}

func (l *ledger) tie(r *row) {
	if r.customerID != nil && (r.by == byClick || r.by == byRecipient) {
		l.ties[*r.customerID] = append(l.ties[*r.customerID], r.origin)
	}
}

// enter returns the item's row. It works on a copy of the item, since a transaction can run again.
func (l *ledger) enter(ctx context.Context, it item) (r *row, repeated bool, err error) {
	if stored := l.rows[it.digest]; stored != nil {
		if stored.fingerprint != it.fingerprint {
			return nil, false, problem.Conflict("id", "was recorded before with other content")
		}
		return stored, true, l.checkLimits(ctx, stored.origin)
	}
	if it.refusal != nil {
		return nil, false, it.refusal
	}
	if it.wantsOrigin() && it.CustomerID != "" {
		l.offerCustomer(&it, l.ties[it.CustomerID])
	}
	if it.Type == Refund {
		if err := l.refund(ctx, &it); err != nil {
			return nil, false, err
		}
	}
	if it.origin == nil {
		return nil, false, cmp.Or(it.missed,
			unattributed("click_id", "is required, or else external_id with campaign, or customer_id"))
	}
	if err := l.checkLimits(ctx, *it.origin); err != nil {
		return nil, false, err
	}
	if it.AllDay && it.at.Before(it.origin.since) {
		it.at = it.origin.since
	}
	r = &row{
		origin: *it.origin, digest: it.digest, fingerprint: it.fingerprint, workspace: l.actor.Workspace,
		id: &it.ID, refundOf: postgres.Null(it.RefundOf), customerID: postgres.Null(it.CustomerID),
		kind: it.Type, currency: it.Currency, amount: it.amount(), at: it.at, recordedAt: l.now,
	}
	// One that comes by a customer or a sale has the recipient of its origin.
	if it.ExternalID != "" {
		r.recipient, r.recipientReported = &it.ExternalID, true
	} else if r.by == byClick {
		r.recipient = postgres.Null(l.known[r.link].ExternalID)
	}
	l.rows[r.digest], l.added = r, append(l.added, r)
	l.tie(r)
	return r, false, nil
}

// checkLimits refuses a link that the actor's key may not use.
func (l *ledger) checkLimits(ctx context.Context, o origin) error {
	if l.actor.Limits == nil {
		return nil
	}
	domain, err := l.domains.ByID(ctx, o.link.Domain)
	if err == nil && !l.actor.ReachesDomain(domain.Name) {
		err = l.actor.NeedAllDomains()
	}
	return cmp.Or(err, l.actor.NeedLinksOf(analytics.CampaignName(o.campaign)))
}

// refund takes the item's amount off its sale, and gives it the sale's origin. No window applies.
func (l *ledger) refund(ctx context.Context, it *item) error {
	sale := l.rows[l.digestOf(l.actor.Workspace, it.RefundOf)]
	switch {
	case sale == nil || l.checkLimits(ctx, sale.origin) != nil:
		return unattributed("refund_of", "no sale with this id is recorded")
	case sale.kind != Sale:
		return problem.Invalid("refund_of", "names a %s, and must name a sale", sale.kind)
	case cmp.Or(it.Currency, sale.currency) != sale.currency:
		return problem.Invalid("currency", "must be %s, as the sale's is", sale.currency)
	case it.amount() > sale.amount-sale.refunded:
		in := func(amount int64) money.Amount { return money.Amount{Currency: sale.currency, Amount: amount} }
		return problem.Invalid("amount", "%s is more than the %s that is left of the sale of %s",
			in(it.amount()), in(sale.amount-sale.refunded), in(sale.amount))
	}
	sale.refunded += it.amount()
	l.refunds[sale.digest] += it.amount()
	o := sale.origin
	o.by = bySale
	it.origin, it.Currency = &o, sale.currency
	if it.at.Before(sale.at) { // so that no range shows a refund of what has not been sold yet
		it.at = sale.at
	}
	return nil
}

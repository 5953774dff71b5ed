package conversions

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/period"
	"pipit/control/internal/postgres"
	"pipit/shared/clickid"
)

// write stores the added rows with all that follows from them, and commits.
func (l *ledger) write(ctx context.Context, tx pgx.Tx, recorded []Conversion) error {
	if err := l.markFirstOfClicks(ctx, tx); err != nil {
		return err
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"conversions"}, columns,
		pgx.CopyFromSlice(len(l.added), func(i int) ([]any, error) {
			r := *l.added[i]
			r.refunded = 0 // the update below adds all new refunds
			return r.fields(), nil
		}))
	if err != nil {
		return err
	}
	for _, hook := range l.hooks {
		if err := hook(ctx, tx, l.actor.Workspace, recorded); err != nil {
			return err
		}
	}
	var last pgx.Batch
	l.queueRefunds(&last, postgres.DialectOf(tx))
	queueSums(&last, l.added)
	// The log names the links. A shop's IDs could name people.
	l.actor.QueueRecord(&last, "conversions.recorded", "", len(recorded),
		func(i int) string { return recorded[i].Domain + "/" + recorded[i].Code })
	return postgres.CommitWith(ctx, tx, &last)
}

func (l *ledger) queueRefunds(batch *pgx.Batch, dialect postgres.Dialect) {
	if len(l.refunds) == 0 {
		return
	}
	var sales []digest
	var amounts []int64
	for sale, amount := range l.refunds {
		sales, amounts = append(sales, sale), append(amounts, amount)
	}
	batch.Queue(`UPDATE conversions c SET refunded = c.refunded + k.amount
		FROM unnest($1::uuid[], $2::bigint[]) AS k(digest, amount)
		WHERE c.digest = k.digest`+dialect.Prune("c.digest", "$1"), sales, amounts)
}

// markFirstOfClicks finds each click's first conversion, since a test of variants needs the share that converted.
func (l *ledger) markFirstOfClicks(ctx context.Context, tx pgx.Tx) error {
	var serials []int64
	first := map[clickid.Serial]*row{}
	for _, r := range l.added {
		if r.kind != Refund && r.click != 0 && first[r.click] == nil {
			first[r.click], r.firstOfClick = r, true
			serials = append(serials, int64(r.click))
		}
	}
	if len(first) == 0 {
		return nil
	}
	rows, _ := tx.Query(ctx, `SELECT click, workspace_id FROM conversions WHERE first_of_click AND click = ANY($1)`,
		serials)
	var serial clickid.Serial
	var workspace int32
	_, err := pgx.ForEachRow(rows, []any{&serial, &workspace}, func() error {
		if workspace == l.actor.Workspace {
			first[serial].firstOfClick = false
		}
		return nil
	})
	return err
}

// sumKey names a row of conversion_sums. Its tags are joined by line breaks.
type sumKey struct {
	scope                                   string
	span, start, domain                     int32
	campaign, tags, rule, channel, currency string
}

// counts are the columns of conversion_sums that add up.
type counts struct{ conversions, revenue, clicks int64 }

func (c *counts) add(r *row) {
	if r.kind == Refund {
		c.revenue -= r.amount
		return
	}
	c.conversions++
	c.revenue += r.amount
	if r.firstOfClick {
		c.clicks++
	}
}

// sumKeys lists the scopes that a row counts in, without span and start. A question is answered from its narrowest
// scope, so each keeps the labels of the wider ones.
func (r *row) sumKeys() []sumKey {
	scope, domain, tags := analytics.Scope{Workspace: r.workspace}, int32(r.link.Domain), strings.Join(r.tags, "\n")
	keys := []sumKey{{scope: scope.RollupName()}}
	scope.Domain = r.link.Domain
	keys = append(keys, sumKey{scope: scope.RollupName(), domain: domain})
	for _, tag := range r.tags {
		scope.Tag = tag
		keys = append(keys, sumKey{scope: scope.RollupName(), domain: domain, tags: tag})
	}
	if r.campaign != "" {
		scope.Campaign = r.campaign
		keys = append(keys, sumKey{scope: scope.RollupName(), domain: domain, tags: tags, campaign: r.campaign})
	}
	scope.Link = &r.link
	return append(keys, sumKey{scope: scope.RollupName(), domain: domain, tags: tags, campaign: r.campaign})
}

func queueSums(batch *pgx.Batch, rows []*row) {
	sums := map[sumKey]counts{}
	for _, r := range rows {
		quarter := period.QuarterOf(r.at.UnixMilli())
		for _, key := range r.sumKeys() {
			key.rule, key.channel, key.currency = r.rule, r.channel, r.currency
			for _, span := range [...]int32{1, period.QuartersPerDay} {
				key.span, key.start = span, quarter-quarter%span
				sum := sums[key]
				sum.add(r)
				sums[key] = sum
			}
		}
	}
	var (
		labels                                               []digest
		scopes, campaigns, tags, rules, channels, currencies []string
		spans, starts, domains                               []int32
		conversions, revenue, clicks                         []int64
	)
	for k, sum := range sums {
		hash := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%s\x00%s\x00%s\x00%s",
			k.domain, k.campaign, k.tags, k.rule, k.channel, k.currency))
		labels, scopes = append(labels, digest(hash[:])), append(scopes, k.scope)
		spans, starts, domains = append(spans, k.span), append(starts, k.start), append(domains, k.domain)
		campaigns, tags, rules = append(campaigns, k.campaign), append(tags, k.tags), append(rules, k.rule)
		channels, currencies = append(channels, k.channel), append(currencies, k.currency)
		conversions, revenue = append(conversions, sum.conversions), append(revenue, sum.revenue)
		clicks = append(clicks, sum.clicks)
	}
	batch.Queue(`
		INSERT INTO conversion_sums AS s (labels, scope, span, start, domain_id, campaign, tags, rule, channel,
			currency, conversions, revenue, clicks)
		SELECT labels, scope, span, start, domain_id, campaign, string_to_array(nullif(tags, ''), chr(10)), rule,
			channel, currency, conversions, revenue, clicks
		FROM unnest($1::uuid[], $2::text[], $3::integer[], $4::integer[], $5::integer[], $6::text[], $7::text[],
			$8::text[], $9::text[], $10::text[], $11::bigint[], $12::bigint[], $13::bigint[])
			AS r(labels, scope, span, start, domain_id, campaign, tags, rule, channel, currency,
				conversions, revenue, clicks)
		ON CONFLICT (scope, span, start, labels) DO UPDATE SET conversions = s.conversions + excluded.conversions,
			revenue = s.revenue + excluded.revenue, clicks = s.clicks + excluded.clicks`,
		labels, scopes, spans, starts, domains, campaigns, tags, rules, channels, currencies,
		conversions, revenue, clicks)
}

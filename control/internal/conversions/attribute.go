package conversions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/clickid"
	"pipit/shared/linkkey"
)

// ErrUnattributed marks the refusal of a sound conversion that no link can be credited with.
var ErrUnattributed = errors.New("unattributed")

type miss struct{ error }

func (m miss) Unwrap() []error { return []error{m.error, ErrUnattributed} }

func unattributed(field, format string, args ...any) error {
	return miss{problem.Invalid(field, format, args...)}
}

const (
	day = 24 * time.Hour
	// clockSlack is how far before its click a shop's clock may put a conversion.
	clockSlack = 10 * time.Minute
)

// latest is the last moment at which the conversion can have happened.
func (it *item) latest() time.Time {
	if it.AllDay {
		return it.at.Add(day)
	}
	return it.at.Add(clockSlack)
}

// offer credits the item to an origin whose window it is in. Otherwise it notes why not, unless an earlier way of
// attribution has.
func (j *job) offer(it *item, o origin, what string) {
	since := o.since.UTC().Format(time.RFC3339)
	switch {
	case o.since.After(it.latest()):
		it.missed = cmp.Or(it.missed, unattributed("at", "is before %s, on %s", what, since))
	case it.at.Sub(o.since) > j.window:
		it.missed = cmp.Or(it.missed,
			unattributed("at", "is past the window of %d days after %s, on %s", j.window/day, what, since))
	default:
		it.origin = &o
	}
}

// originAt returns a link's part of an origin.
func (j *job) originAt(ctx context.Context, l *links.Link) (origin, error) {
	label, known := j.labels[l.Campaign]
	if !known {
		var err error
		label, err = j.clicks.CampaignLabel(ctx, j.actor.Workspace, l.Campaign)
		if err != nil {
			return origin{}, err
		}
		j.labels[l.Campaign] = label
	}
	return origin{link: l.Key, campaign: label, tags: l.Tags}, nil
}

func (j *job) attributeByClick(ctx context.Context) error {
	clicks := map[*item]clickid.Click{}
	var keys []linkkey.Key
	for _, it := range j.items {
		if it.ClickID == "" {
			continue
		}
		click, err := j.signer.Read(it.ClickID)
		if err != nil {
			it.refusal = problem.Invalid("click_id", "%v", err)
			continue
		}
		clicks[it], keys = click, append(keys, click.Link)
	}
	if err := j.known.load(ctx, j.db, keys); err != nil {
		return err
	}
	for it, click := range clicks {
		l := j.known[click.Link]
		if l == nil || l.Workspace != j.actor.Workspace {
			it.refusal = problem.Invalid("click_id", "is of a link in another workspace")
			continue
		}
		o, err := j.originAt(ctx, l)
		if err != nil {
			return err
		}
		o.by, o.click, o.since = byClick, click.Serial, click.Serial.Time()
		o.rule, o.channel = analytics.RuleAndChannel(click.Rule, click.Source, click.QR)
		j.offer(it, o, "its click")
	}
	return nil
}

func (j *job) attributeByRecipient(ctx context.Context) error {
	byCampaign := map[string][]*item{}
	for _, it := range j.items {
		if it.wantsOrigin() && it.ExternalID != "" && it.Campaign != "" {
			byCampaign[it.Campaign] = append(byCampaign[it.Campaign], it)
		}
	}
	for typed, items := range byCampaign {
		recipients, err := j.recipients(ctx, typed, items)
		ambiguous := problem.Is(err, problem.KindInvalid)
		if err != nil && !ambiguous {
			return err
		}
		for _, it := range items {
			if ambiguous {
				it.refusal = err
			} else if err := j.offerRecipient(ctx, it, recipients[it.ExternalID]); err != nil {
				return err
			}
		}
	}
	return nil
}

// recipients returns the links that the items' recipients have in a campaign, newest first.
func (j *job) recipients(ctx context.Context, campaign string, items []*item) (map[string][]*links.Link, error) {
	name, err := j.links.CampaignNamed(ctx, j.actor, campaign)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(items))
	for i, it := range items {
		ids[i] = it.ExternalID
	}
	found, err := j.links.ByExternalIDs(ctx, j.actor.Workspace, name, ids)
	slices.SortFunc(found, func(a, b *links.Link) int { return b.Position().Compare(a.Position()) })
	recipients := map[string][]*links.Link{}
	for _, l := range found {
		recipients[l.ExternalID], j.known[l.Key] = append(recipients[l.ExternalID], l), l
	}
	return recipients, err
}

// offerRecipient needs no click, which may still be on its way: the window begins when the link was made.
// Only past that window must there be one.
func (j *job) offerRecipient(ctx context.Context, it *item, theirs []*links.Link) error {
	if len(theirs) == 0 {
		it.missed = cmp.Or(it.missed,
			unattributed("external_id", "no link of the campaign %q has this external ID", it.Campaign))
		return nil
	}
	existed := func(l *links.Link) bool { return !l.CreatedAt.After(it.latest()) }
	l := theirs[max(0, slices.IndexFunc(theirs, existed))]
	o, err := j.originAt(ctx, l)
	if err != nil {
		return err
	}
	o.by, o.since, o.rule, o.channel = byRecipient, l.CreatedAt, analytics.Unknown, analytics.Unknown
	if it.at.Sub(o.since) > j.window {
		o.since, err = j.lastClick(ctx, it, l)
	}
	j.offer(it, o, "the recipient's link was made")
	return err
}

// lastClick returns the last day within the item's window on which a person opened the link, or else when the link
// was made. A visit that may be a scanner's does not count.
func (j *job) lastClick(ctx context.Context, it *item, l *links.Link) (time.Time, error) {
	from := it.at.Add(-j.window)
	stats, err := j.clicks.Stats(ctx, analytics.Query{
		Scope: analytics.Scope{Workspace: l.Workspace, Link: &l.Key}, From: from, To: it.latest(), Interval: "day",
	})
	if err != nil {
		return l.CreatedAt, err
	}
	for _, point := range slices.Backward(stats.Series) {
		if point.Clicks > point.Suspected {
			return slices.MaxFunc([]time.Time{point.Start, from}, time.Time.Compare), nil
		}
	}
	return l.CreatedAt, nil
}

// loadCustomersLinks reads the links to which the remaining items' customers are tied, and their campaigns' labels.
// It comes before the transaction, which must not wait for a second connection.
func (j *job) loadCustomersLinks(ctx context.Context) error {
	var customers []string
	for _, it := range j.items {
		if it.wantsOrigin() && it.CustomerID != "" {
			customers = append(customers, it.CustomerID)
		}
	}
	if len(customers) == 0 {
		return nil
	}
	keys, err := postgres.Rows[linkkey.Key](ctx, j.db, `SELECT DISTINCT domain_id, code FROM conversions
		WHERE customer_id = ANY($1) AND workspace_id = $2 AND attributed_by = ANY($3)`,
		customers, j.actor.Workspace, []string{byClick, byRecipient})
	if err != nil {
		return err
	}
	if err := j.known.load(ctx, j.db, keys); err != nil {
		return err
	}
	for _, key := range keys {
		l := j.known[key]
		if l == nil {
			continue
		}
		if _, err := j.originAt(ctx, l); err != nil {
			return err
		}
	}
	return nil
}

// relabel gives a tie the campaign and tags that its link has now. One that is newer than loadCustomersLinks has them
// already.
func (j *job) relabel(tie *origin) {
	l := j.known[tie.link]
	if l == nil || l.Workspace != j.actor.Workspace {
		return
	}
	if label, known := j.labels[l.Campaign]; known {
		tie.campaign, tie.tags = label, l.Tags
	}
}

// offerCustomer takes the customer's tie whose window began last, but not after the conversion.
func (j *job) offerCustomer(it *item, ties []origin) {
	if len(ties) == 0 {
		it.missed = cmp.Or(it.missed,
			unattributed("customer_id", "no earlier conversion has tied this customer to a click or a recipient"))
		return
	}
	slices.SortStableFunc(ties, func(a, b origin) int { return b.since.Compare(a.since) })
	tie := ties[max(0, slices.IndexFunc(ties, func(o origin) bool { return !o.since.After(it.latest()) }))]
	tie.by = byCustomer
	j.relabel(&tie)
	j.offer(it, tie, "the customer came by a link")
}

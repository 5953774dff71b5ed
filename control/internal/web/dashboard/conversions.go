package dashboard

import (
	"cmp"
	"slices"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/conversions"
	"pipit/control/internal/money"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/reports"
	"pipit/control/internal/transfer/uploads"
)

const conversionsPath = "/conversions"

func (d *Dashboard) conversionRoutes() {
	d.page("GET "+conversionsPath, access.Viewer, d.conversionsPage)
	d.action(conversionsPath, access.Editor, d.recordConversion, d.conversionsPage)
	receive := func(v *visit) error { return d.receive(v, uploads.Orders, "") }
	d.stream("POST /conversions/upload", access.Editor, orBack(receive, d.conversionsPage))
	d.stream("GET /conversions/conversions.csv", access.Viewer, func(v *visit) error {
		question, p, err := v.question()
		if err != nil {
			return err
		}
		write, err := d.Reports.DownloadConversions(v.ctx, v.Actor, singlesOf(p.of(question)), true)
		return v.download(err, "conversions.csv", "text/csv; charset=utf-8", write)
	})
}

func singlesOf(q reports.Question) reports.ConversionQuestion {
	return reports.ConversionQuestion{
		Scope: q.Scope, From: q.From, To: q.To, TZ: q.TZ, Channel: q.Channel, Rule: q.Rule,
	}
}

type conversionsPage struct {
	Filters []activeFilter
	// Earnings is nil if the question was refused.
	Earnings *earnings
	Uploads  []*uploads.Upload
}

type earnings struct {
	reports.Report
	Tables []earningsTable
	List   page.Of[conversions.Conversion]
}

// earningsTable cuts the conversions in one way.
type earningsTable struct {
	Key, Name string
	Rows      []earningsRow
}

type earningsRow struct {
	Label, Href string
	Clicks      int64
	reports.Outcome
}

func (d *Dashboard) conversionsPage(v *visit) error {
	inapplicable := func(f activeFilter) bool {
		return !slices.Contains([]string{"campaign", "tag", "domain", "channel", "rule"}, f.Key)
	}
	p := conversionsPage{Filters: slices.DeleteFunc(v.activeFilters(conversionsPath), inapplicable)}
	if code := v.Query("code"); code != "" {
		without := v.With(conversionsPath, "code", "", "domain", "", "cursor", "")
		p.Filters = append(p.Filters, activeFilter{"code", "Link", code, code, without})
	}
	question, asked, err := v.question()
	v.Form.Set("period", cmp.Or(v.Query("period"), "30d"))
	if err == nil {
		p.Earnings, err = d.earnings(v, asked.of(question))
	}
	if problem.Is(err, problem.KindInvalid) {
		v.fail(err)
	} else if err != nil {
		return err
	}
	v.showDates(asked)
	p.Uploads, err = d.options.Uploads.List(v.ctx, v.Actor, uploads.Orders, "")
	return v.show(err, "conversions", "Conversions", p)
}

func (d *Dashboard) earnings(v *visit, q reports.Question) (_ *earnings, err error) {
	q.Range = reports.Range{From: q.From, To: q.To, TZ: q.TZ, Channel: q.Channel, Rule: q.Rule}
	var e earnings
	e.Report, err = d.Reports.Stats(v.ctx, v.Actor, q, "")
	if err != nil {
		return nil, err
	}
	e.List, err = d.Reports.SingleConversions(v.ctx, v.Actor, singlesOf(q), v.paging())
	if err != nil {
		return nil, err
	}
	e.Tables = []earningsTable{v.byTime(&e.Report)}
	if q.Code == "" {
		top, err := d.topEarners(v, q, e.Revenue)
		if err != nil {
			return nil, err
		}
		e.Tables = append(e.Tables, top)
	}
	e.Tables = append(e.Tables, v.byDimension("channel", &e.Report), v.byDimension("rule", &e.Report))
	return &e, nil
}

func (v *visit) byTime(r *reports.Report) earningsTable {
	table := earningsTable{Key: "time", Name: capital(r.Interval)}
	for _, point := range slices.Backward(r.Series) {
		if !point.Empty() {
			label := point.Start.In(v.Zone).Format(bucketLayouts[calendar.Interval(r.Interval)][0])
			table.Rows = append(table.Rows, earningsRow{Label: label, Clicks: point.Clicks, Outcome: point.Outcome})
		}
	}
	return table
}

// topEarners ranks by revenue where that is in one currency.
func (d *Dashboard) topEarners(v *visit, q reports.Question, revenue money.Sum) (earningsTable, error) {
	table, ranking := earningsTable{Key: "link", Name: "Top links"}, reports.Ranking{By: "conversions"}
	if len(revenue) == 1 {
		ranking.By = "revenue"
	}
	top, err := d.Reports.TopBy(v.ctx, v.Actor, q, ranking, topLinks)
	if problem.Is(err, problem.KindInvalid) { // there are too many to rank
		top, err = d.Reports.Top(v.ctx, v.Actor, q, topLinks)
	}
	for _, l := range top {
		href := v.With(conversionsPath, "domain", l.Domain, "code", l.Code, "cursor", "")
		table.Rows = append(table.Rows, earningsRow{bare(l.ShortURL), href, l.Clicks, l.Outcome})
	}
	return table, err
}

func (v *visit) byDimension(dimension string, r *reports.Report) earningsTable {
	table := earningsTable{Key: dimension, Name: capital(dimension)}
	for _, share := range r.Breakdowns[dimension] {
		row := earningsRow{Label: valueName(dimension, share.Value), Clicks: share.Clicks, Outcome: share.Outcome()}
		if share.Value != analytics.Other {
			row.Href = v.With(conversionsPath, dimension, share.Value, "cursor", "")
		}
		if !row.Empty() {
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

// recordConversion's controls are named apart from the page's filters, which share the form's address.
func (d *Dashboard) recordConversion(v *visit) error {
	r := v.reader()
	draft := conversions.Draft{
		ID: r.text("id"), Type: r.text("type"), RefundOf: r.text("refund_of"), At: r.moment("at"),
		ClickID: r.text("click_id"), ExternalID: r.text("external_id"), CustomerID: r.text("customer_id"),
		Campaign: r.text("of_campaign"),
	}
	if paid := r.money("amount"); paid != nil {
		draft.Amount, draft.Currency = &paid.Amount, paid.Currency
	}
	if r.err != nil {
		return r.err
	}
	result, err := d.Conversions.Record(v.ctx, v.Actor, draft)
	notice := "Recorded."
	if result.Repeated {
		notice = "That was recorded before, and counts once."
	}
	return v.finish(err, v.With(conversionsPath, "cursor", ""), notice)
}

// money reads an amount with its currency. An empty control gives nil.
func (r *reader) money(name string) *money.Amount {
	if r.text(name) == "" {
		return nil
	}
	amount, err := money.Parse(r.text(name))
	if err != nil {
		r.refuse(name, err.Error()+"; write it as 1234.50 EUR")
	}
	return &amount
}

// showDates puts a closed period's days in the form.
func (v *visit) showDates(p period) {
	if !p.to.IsZero() {
		v.Form.Set("from", p.from.Format(time.DateOnly))
		v.Form.Set("to", calendar.AddDays(p.to, -1).Format(time.DateOnly))
	}
}

package dashboard

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/control/internal/access"
	"pipit/control/internal/analytics"
	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/reports"
	"pipit/control/internal/web/dashboard/chart"
	"pipit/shared/behaviour"
	"pipit/shared/geo"
)

const (
	// maxHourlyDays keeps a series of hours within analytics.MaxPoints.
	maxHourlyDays = 400
	// heatDays is what the heat map covers of a longer period.
	heatDays = 90
)

func (d *Dashboard) analyticsRoutes() {
	d.page("GET /analytics", access.Viewer, d.analyticsPage)
	d.stream("GET /analytics/clicks.csv", access.Viewer, func(v *visit) error {
		question, p, err := v.question()
		if err != nil {
			return err
		}
		write, err := d.Reports.Download(v.ctx, v.Actor, p.of(question), true)
		return v.download(err, "clicks.csv", "text/csv; charset=utf-8", write)
	})
}

func (v *visit) question() (reports.Question, period, error) {
	q := v.Query
	p, err := choosePeriod(q("period"), q("from"), q("to"), time.Now().In(v.Zone))
	return reports.Question{
		Scope: reports.Scope{Code: q("code"), Domain: q("domain"), Campaign: q("campaign"), Tag: q("tag")},
		Range: reports.Range{
			TZ: v.Zone.String(), Country: q("country"), Region: q("region"), City: q("city"),
			Device: q("device"), OS: q("os"), Browser: q("browser"), Language: q("language"),
			Referrer: q("referrer"), Channel: q("channel"), Rule: q("rule"), Suspected: q("suspected"),
		},
	}, p, err
}

type analyticsPage struct {
	Link    *link
	Filters []activeFilter
	Live    bool
	// Figures is nil if the question was refused.
	Figures *figures
}

type figures struct {
	Totals      []total
	Interval    calendar.Interval
	Timeline    chart.Timeline
	Heat        chart.Heat
	HeatIsShort bool
	Cards       [][]panel
	Tests       []testView
	Notes       []string
	Credit      geo.Credit
	Clicks      int64
	Earned      *reports.Outcome // nil without conversions
}

func (d *Dashboard) analyticsPage(v *visit) (err error) {
	p, title := analyticsPage{Filters: v.activeFilters("/analytics")}, "Analytics"
	if v.Query("code") != "" {
		stored, err := d.Links.Find(v.ctx, v.Actor, v.ref()) // a deleted link keeps its clicks
		if err != nil {
			return err
		}
		views, err := d.Links.Views(v.ctx, []*links.Link{stored})
		if err != nil {
			return err
		}
		p.Link, title = &link{View: views[0]}, "Analytics of "+bare(views[0].ShortURL)
	}
	question, asked, err := v.question()
	v.Form.Set("period", cmp.Or(v.Query("period"), "30d"))
	if err == nil {
		p.Live = asked.to.IsZero() || asked.to.After(time.Now())
		p.Figures, err = d.figures(v, question, asked, p.Link)
	}
	if problem.Is(err, problem.KindInvalid) {
		v.fail(err)
	} else if err != nil {
		return err
	}
	v.showDates(asked)
	return v.render("analytics", title, p)
}

// answers are all that one page asks of analytics.
type answers struct {
	now, hourly reports.Report
	before      *reports.Report
	top         []reports.Ranked
}

// ask puts the questions side by side. Where it can, one series of hours serves both the chart and the heat map.
func (d *Dashboard) ask(v *visit, q reports.Question, p period) (a answers, err error) {
	group, ctx := errgroup.WithContext(v.ctx)
	now, byHour := time.Now().In(v.Zone), p.days > 0 && p.days <= maxHourlyDays
	if byHour {
		group.Go(func() (err error) {
			a.now, err = d.Reports.Stats(ctx, v.Actor, p.of(q), "hour")
			a.hourly = a.now
			return err
		})
	} else {
		group.Go(func() (err error) {
			a.now, err = d.Reports.Stats(ctx, v.Actor, p.of(q), "")
			return err
		})
		group.Go(func() (err error) {
			end := period{from: cmp.Or(p.to, now).AddDate(0, 0, -heatDays), to: p.to}
			a.hourly, err = d.Reports.Stats(ctx, v.Actor, end.of(q), "hour")
			return unlessTooOld(err)
		})
	}
	if p.days > 0 {
		group.Go(func() error {
			before, err := d.Reports.Stats(ctx, v.Actor, p.before(now).of(q), string(p.interval()))
			if err == nil {
				a.before = &before
			}
			return unlessTooOld(err)
		})
	}
	if q.Code == "" {
		group.Go(func() (err error) {
			a.top, err = d.Reports.Top(ctx, v.Actor, p.of(q), topLinks)
			return err
		})
	}
	err = group.Wait()
	return a, err
}

// unlessTooOld forgives a side question that reaches past the single clicks which a filter needs.
func unlessTooOld(err error) error {
	if problem.Is(err, problem.KindInvalid) {
		return nil
	}
	return err
}

func (p period) interval() calendar.Interval {
	return calendar.Fitting(time.Duration(p.days) * 24 * time.Hour)
}

func (d *Dashboard) figures(v *visit, q reports.Question, p period, l *link) (*figures, error) {
	a, err := d.ask(v, q, p)
	if err != nil {
		return nil, err
	}
	f := &figures{Totals: totals(&a), Interval: calendar.Interval(a.now.Interval), Notes: a.now.Notes}
	f.Credit = a.now.Credit
	f.Clicks, f.HeatIsShort = a.now.Clicks, p.days == 0 || p.days > maxHourlyDays
	if !f.HeatIsShort {
		f.Interval = p.interval()
	}
	var before []chart.Bucket
	if a.before != nil && a.before.Clicks > 0 {
		before = buckets(&a.before.Stats, f.Interval)
	}
	f.Timeline = chart.NewTimeline(buckets(&a.now.Stats, f.Interval), before)
	for _, point := range a.hourly.Series {
		f.Heat.Add(point.Start.In(v.Zone), point.Clicks)
	}
	if !a.now.Empty() {
		f.Earned = &a.now.Outcome
	}
	f.Cards = v.cards(&a, l == nil)
	if l != nil && slices.ContainsFunc(l.Rules, func(r behaviour.Rule) bool { return len(r.Split) > 0 }) {
		q = p.of(q)
		splits, err := d.Reports.Splits(v.ctx, v.Actor,
			reports.SplitQuestion{Scope: q.Scope, From: q.From, To: q.To, TZ: q.TZ, Channel: q.Channel})
		if err != nil {
			return nil, err
		}
		f.Tests = testsOf(splits)
	}
	return f, nil
}

// bucketLayouts has the layouts of a bucket's label and of its tick.
var bucketLayouts = map[calendar.Interval][2]string{
	"hour": {"Mon 2 Jan, 15:04", "15:04"}, "day": {"Mon 2 Jan 2006", "2 Jan"},
	"week": {"Week of 2 Jan 2006", "2 Jan"}, "month": {"January 2006", "Jan 2006"},
}

// buckets sums a series into steps that are as long as its own, or longer.
func buckets(stats *analytics.Stats, interval calendar.Interval) []chart.Bucket {
	layouts := bucketLayouts[interval]
	starts, _ := interval.Starts(stats.From, stats.To, analytics.MaxPoints)
	all, at := make([]chart.Bucket, len(starts)), 0
	for i, start := range starts {
		all[i] = chart.Bucket{Label: start.Format(layouts[0]), Tick: start.Format(layouts[1])}
	}
	for _, point := range stats.Series {
		for at+1 < len(starts) && !point.Start.Before(starts[at+1]) {
			at++
		}
		all[at].Clicks += point.Clicks
	}
	return all
}

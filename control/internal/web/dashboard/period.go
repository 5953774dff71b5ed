package dashboard

import (
	"cmp"
	"math"
	"time"

	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/reports"
)

// period is the range of the analytics page. A zero end is open.
type period struct {
	from, to time.Time
	days     int // how far back the period before it lies; 0 for all time
}

// choosePeriod reads the range that the page's address names, in whole days of the viewer's zone.
func choosePeriod(name, from, to string, now time.Time) (p period, err error) {
	today := calendar.FirstMoment(now, now.Location())
	name = cmp.Or(name, "30d")
	switch name {
	case "all":
		return period{}, nil
	case "24h":
		start := now.Add(-23*time.Hour - time.Duration(now.Minute())*time.Minute)
		return period{from: start.Truncate(time.Minute), days: 1}, nil
	case "custom":
		from = cmp.Or(from, calendar.AddDays(today, -29).Format(time.DateOnly))
		first, err := time.Parse(time.DateOnly, from)
		if err != nil {
			return p, problem.Invalid("from", "must be a date")
		}
		last, err := time.Parse(time.DateOnly, cmp.Or(to, today.Format(time.DateOnly)))
		if err != nil || last.Before(first) {
			return p, problem.Invalid("to", "must be a date, and not before the first")
		}
		p.from = calendar.FirstMoment(first, now.Location())
		p.to = calendar.FirstMoment(last.AddDate(0, 0, 1), now.Location())
		p.days = int(math.Round(p.to.Sub(p.from).Hours() / 24))
		return p, nil
	}
	p.days = map[string]int{"today": 1, "7d": 7, "30d": 30, "90d": 90, "365d": 365}[name]
	if p.days == 0 {
		return p, problem.Invalid("period", "is not one of the periods")
	}
	p.from = calendar.AddDays(today, 1-p.days)
	return p, nil
}

// before returns the period to compare with. One that is still running is compared with as much of the one before.
func (p period) before(now time.Time) period {
	end := now.Truncate(15 * time.Minute).Add(15 * time.Minute)
	if !p.to.IsZero() && p.to.Before(end) {
		end = p.to
	}
	return period{calendar.AddDays(p.from, -p.days), calendar.AddDays(end, -p.days), p.days}
}

// of narrows a question to the period.
func (p period) of(q reports.Question) reports.Question {
	text := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Format(time.RFC3339)
	}
	q.From, q.To = text(p.from), text(p.to)
	return q
}

package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/analytics"
	"pipit/control/internal/cli/display"
	"pipit/control/internal/destination"
	"pipit/control/internal/reports"
	"pipit/shared/zone"
)

const (
	chartRows  = 31
	chartCells = 30
	minuteForm = "2006-01-02 15:04"
)

func (s *summary) print(most int) error {
	location, _ := zone.Load(s.TZ) // control has the same zones
	location = cmp.Or(location, time.UTC)
	sections := [][][]string{s.totals(location), s.chart(location), s.breakdowns(most), s.topLinks(),
		s.earnings(most, location), s.notes()}
	for i, rows := range slices.DeleteFunc(sections, func(rows [][]string) bool { return len(rows) == 0 }) {
		if i > 0 {
			fmt.Println()
		}
		if err := display.Table(os.Stdout, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *summary) totals(location *time.Location) [][]string {
	from, to := s.From.In(location).Format(minuteForm), s.To.In(location).Format(minuteForm)
	return [][]string{
		{"PEOPLE", "BOTS", "VISITORS", "404s", "410s", "RANGE"},
		{display.Count(s.Clicks), display.Count(s.Bots), display.Count(s.Visitors),
			display.Count(s.Misses), display.Count(s.Gone), fmt.Sprintf("%s to %s, %s", from, to, location)},
	}
}

// chart joins neighbouring buckets until the series fits on a screen.
func (s *summary) chart(location *time.Location) [][]string {
	if s.Clicks-s.Imported+s.Bots-s.ImportedBots == 0 || len(s.Series) == 0 {
		return nil
	}
	joined := (len(s.Series) + chartRows - 1) / chartRows
	var points []analytics.Point
	var highest int64
	for some := range slices.Chunk(s.Series, joined) {
		sum := analytics.Point{Start: some[0].Start}
		for _, p := range some {
			sum.Clicks, sum.Bots = sum.Clicks+p.Clicks, sum.Bots+p.Bots
		}
		points, highest = append(points, sum), max(highest, sum.Clicks)
	}
	unit := strings.ToUpper(s.Interval)
	if joined > 1 {
		unit = fmt.Sprintf("%d %sS FROM", joined, unit)
	}
	rows := [][]string{{unit, "PEOPLE", "BOTS", ""}}
	for _, p := range points {
		rows = append(rows, []string{p.Start.In(location).Format(s.form()), display.Count(p.Clicks),
			display.Count(p.Bots), display.Bar(p.Clicks, highest, chartCells)})
	}
	return rows
}

// form is the layout of a bucket's start.
func (s *summary) form() string {
	return cmp.Or(map[string]string{"hour": minuteForm, "month": "2006-01"}[s.Interval], time.DateOnly)
}

// earnings has the conversions in all, then of the latest buckets, and of the first channels, rules and top links.
func (s *summary) earnings(most int, location *time.Location) [][]string {
	rows := [][]string{{"EARNED", "", "CONVERSIONS", "RATE", "REVENUE"}}
	listed := map[string]int{}
	add := func(group, value string, o reports.Outcome) {
		if o.Empty() || listed[group] == most {
			return
		}
		var rate string
		if o.Rate != nil {
			rate = fmt.Sprintf("%.1f%%", 100**o.Rate)
		}
		count := display.Count(o.Conversions)
		rows = append(rows, []string{group, display.Cut(value, 40), count, rate, o.Revenue.String()})
		listed[group]++
	}
	if s.Empty() {
		return nil
	}
	add("in all", "", s.Outcome)
	for _, point := range slices.Backward(s.Series) {
		add(s.Interval, point.Start.In(location).Format(s.form()), point.Outcome)
	}
	for _, dimension := range [...]string{"channel", "rule"} {
		for _, share := range s.Breakdowns[dimension] {
			add(dimension, share.Value, share.Outcome())
		}
	}
	for _, l := range s.Top {
		add("link", destination.Readable(l.ShortURL), l.Outcome)
	}
	return rows
}

// breakdowns leaves out the dimensions that say nothing.
func (s *summary) breakdowns(most int) (rows [][]string) {
	for _, dimension := range analytics.Filters {
		shares := s.Breakdowns[dimension]
		if len(shares) == 1 && slices.Contains([]string{"unknown", "direct", "default", "no"}, shares[0].Value) {
			continue
		}
		label := strings.ToUpper(dimension)
		for _, share := range shares[:min(len(shares), most)] {
			if share.Clicks == 0 { // it has conversions alone
				continue
			}
			percent := fmt.Sprintf("%.0f%%", 100*float64(share.Clicks)/float64(s.Clicks-s.Imported))
			rows = append(rows, []string{label, display.Cut(share.Value, 40), display.Count(share.Clicks), percent})
			label = ""
		}
	}
	return rows
}

func (s *summary) topLinks() [][]string {
	if len(s.Top) == 0 {
		return nil
	}
	rows := [][]string{{"TOP LINKS", "PEOPLE", "BOTS", ""}}
	for _, l := range s.Top {
		about := display.Cut(cmp.Or(l.Title, destination.Readable(l.URL)), 50)
		rows = append(rows,
			[]string{destination.Readable(l.ShortURL), display.Count(l.Clicks), display.Count(l.Bots), about})
	}
	return rows
}

func (s *summary) notes() (rows [][]string) {
	if s.Clicks == 0 && s.Bots > 0 {
		rows = line("Note: so far only bots have come. curl and link previews count as bots; " +
			"open the link in a browser.")
	}
	if s.Suspected > 0 {
		rows = append(rows, []string{fmt.Sprintf(
			"Note: %s of the clicks may be by scanners; --suspected false leaves them out.",
			display.Count(s.Suspected))})
	}
	for _, note := range s.Notes {
		rows = append(rows, []string{"Note: " + note})
	}
	if s.Credit.URL != "" {
		rows = append(rows, []string{s.Credit.Text + ": " + s.Credit.URL})
	}
	return rows
}

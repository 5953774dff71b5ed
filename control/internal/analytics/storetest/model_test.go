package storetest

import (
	"cmp"
	"slices"
	"time"

	"pipit/control/internal/analytics"
	"pipit/shared/linkkey"
)

// event is a click as the naive model keeps it: for ever, with everything known about it.
type event struct {
	analytics.Click
	workspace int32
	campaign  string
	tags      []string
	visitor   [2]int
}

type model []event

func (m model) where(keep func(*event) bool) (kept model) {
	for i := range m {
		if keep(&m[i]) {
			kept = append(kept, m[i])
		}
	}
	return kept
}

func (m model) matching(q analytics.Query) model {
	return m.where(func(e *event) bool {
		for name, value := range q.Filters {
			if e.Values()[slices.Index(analytics.Dimensions[:], name)] != value {
				return false
			}
		}
		return e.workspace == q.Workspace && (q.Link == nil || e.Key == *q.Link) && (q.Domain == 0 || e.Key.Domain == q.Domain) &&
			(q.Campaign == "" || e.campaign == q.Campaign) && (q.Tag == "" || slices.Contains(e.tags, q.Tag)) &&
			!e.Time.Before(q.From) && (q.To.IsZero() || e.Time.Before(q.To))
	})
}

func (e *event) total() analytics.Total {
	if e.Bot {
		return analytics.Total{Bots: 1}
	}
	return analytics.Total{Clicks: 1}
}

func (m model) total() (total analytics.Total) {
	for i := range m {
		total = total.Plus(m[i].total())
	}
	return total
}

func (m model) visitors() int64 {
	seen := map[[2]int]bool{}
	for i := range m {
		if !m[i].Bot {
			seen[m[i].visitor] = true
		}
	}
	return int64(len(seen))
}

func (m model) breakdown(dim int) []analytics.Share {
	counts := map[string]int64{}
	for i := range m {
		if !m[i].Bot {
			counts[m[i].Values()[dim]]++
		}
	}
	return analytics.Ranked(counts)
}

// bucket names the bucket of a moment by reading the zone's clock.
func bucket(t time.Time, interval string, zone *time.Location) [3]int {
	t = t.In(zone)
	switch interval {
	case "hour":
		_, offset := t.Zone()
		return [3]int{t.Year(), t.YearDay()*24 + t.Hour(), offset}
	case "day":
		return [3]int{t.Year(), t.YearDay()}
	case "week":
		year, week := t.ISOWeek()
		return [3]int{year, week}
	}
	return [3]int{t.Year(), int(t.Month())}
}

func (m model) top(limit int) []analytics.TopLink {
	totals := map[linkkey.Key]analytics.Total{}
	for i := range m {
		totals[m[i].Key] = totals[m[i].Key].Plus(m[i].total())
	}
	var top []analytics.TopLink
	for key, total := range totals {
		top = append(top, analytics.TopLink{Key: key, Clicks: total.Clicks, Bots: total.Bots})
	}
	slices.SortFunc(top, func(a, b analytics.TopLink) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(b.Bots, a.Bots), linkkey.Compare(a.Key, b.Key))
	})
	return top[:min(len(top), limit)]
}

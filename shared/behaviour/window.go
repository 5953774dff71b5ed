package behaviour

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pipit/shared/zone"
)

var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

type window struct {
	from, until *time.Time
	zone        *time.Location // nil without a weekly schedule
	days        uint8          // a bit for each time.Weekday
	start, end  int            // minutes after midnight
}

func compileWindow(w *Window) (*window, error) {
	c := &window{from: w.From, until: w.Until, end: 24 * 60}
	if w.From != nil && w.Until != nil && !w.From.Before(*w.Until) {
		return nil, errors.New("from must be before until")
	}
	location, err := zone.Load(w.TZ)
	if err != nil {
		return nil, err
	}
	if len(w.Days) == 0 && w.Hours == "" {
		if w.From == nil && w.Until == nil {
			return nil, errors.New("needs from, until, days or hours")
		}
		return c, nil
	}
	c.zone = location
	for _, name := range w.Days {
		day := slices.Index(dayNames, strings.ToLower(name))
		if day < 0 {
			return nil, fmt.Errorf("the day %q is not one of %s", name, strings.Join(dayNames, ", "))
		}
		c.days |= 1 << day
	}
	if c.days == 0 {
		c.days = 0x7f
	}
	if w.Hours != "" {
		start, end, _ := strings.Cut(w.Hours, "-")
		c.start, c.end = minuteOf(start), minuteOf(end)
		if c.start < 0 || c.end < 0 || c.start == c.end {
			return nil, fmt.Errorf("hours must be two different times such as 09:00-17:30, not %q", w.Hours)
		}
	}
	return c, nil
}

func minuteOf(clock string) int {
	if clock == "24:00" {
		return 24 * 60
	}
	t, err := time.Parse("15:04", clock)
	if err != nil {
		return -1
	}
	return t.Hour()*60 + t.Minute()
}

func (w *window) contains(now time.Time) bool {
	if w.from != nil && now.Before(*w.from) || w.until != nil && !now.Before(*w.until) {
		return false
	}
	if w.zone == nil {
		return true
	}
	local := now.In(w.zone)
	hour, minute, _ := local.Clock()
	minute += 60 * hour
	day := local.Weekday()
	switch {
	case minute >= w.start && (minute < w.end || w.end < w.start):
	case w.end < w.start && minute < w.end:
		day = (day + 6) % 7
	default:
		return false
	}
	return w.days&(1<<day) != 0
}

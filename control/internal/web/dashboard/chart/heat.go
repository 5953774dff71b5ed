package chart

import (
	"fmt"
	"time"
)

const shades = 5

// Heat is clicks by weekday, from Monday, and by hour.
type Heat struct {
	clicks [7][24]int64
	peak   int64
	// Busiest names the hour with the most clicks, if any has one.
	Busiest string
}

// HeatRow is a weekday.
type HeatRow struct {
	Day   string
	Cells [24]HeatCell
}

// HeatCell is an hour. Only one without clicks has the shade 0.
type HeatCell struct {
	Hour   string
	Clicks int64
	Shade  int64
}

// Add counts clicks at a time, in that time's zone.
func (h *Heat) Add(at time.Time, clicks int64) {
	cell := &h.clicks[(at.Weekday()+6)%7][at.Hour()]
	*cell += clicks
	if *cell > h.peak {
		h.peak, h.Busiest = *cell, fmt.Sprintf("%ss at %02d:00", at.Weekday(), at.Hour())
	}
}

// Rows returns the map's cells.
func (h *Heat) Rows() (rows [7]HeatRow) {
	for day := range rows {
		rows[day].Day = time.Weekday((day + 1) % 7).String()[:3]
		for hour, clicks := range h.clicks[day] {
			shade := (clicks*shades + max(h.peak, 1) - 1) / max(h.peak, 1)
			rows[day].Cells[hour] = HeatCell{fmt.Sprintf("%02d:00", hour), clicks, shade}
		}
	}
	return rows
}

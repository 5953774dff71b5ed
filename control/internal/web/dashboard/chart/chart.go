package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Compact writes a count in a few characters, such as 12.3K.
func Compact(n int64) string {
	value, unit := float64(n), 0
	for ; value >= 999.5 && unit < 4; unit++ {
		value /= 1000
	}
	decimals := 1
	if value >= 99.95 {
		decimals = 0
	}
	digits := strings.TrimSuffix(strconv.FormatFloat(value, 'f', decimals, 64), ".0")
	return digits + []string{"", "K", "M", "B", "T"}[unit]
}

// Percent is a position or a length.
type Percent float64

func (p Percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

// Of returns a part's share of a whole, or zero of nothing.
func Of(part, whole int64) Percent { return Percent(100 * float64(part) / float64(max(whole, 1))) }

func across(i, count int) Percent {
	if count == 1 {
		return 50
	}
	return Of(int64(i), int64(count-1))
}

// path draws values in a box of 100 by 100, with room for count of them.
func path(values []int64, count int, top int64) string {
	var d strings.Builder
	for i, value := range values {
		fmt.Fprintf(&d, "L%.2f %.2f", float64(across(i, count)), float64(100-Of(value, top)))
	}
	return strings.Replace(d.String(), "L", "M", 1)
}

// Spark is a trend with no axes.
type Spark struct {
	Line  string
	Total int64
}

// NewSpark scales values to their own peak.
func NewSpark(values []int64) (s Spark) {
	for _, value := range values {
		s.Total += value
	}
	s.Line = path(values, len(values), slices.Max(values))
	return s
}

// Bucket is one step of a series.
type Bucket struct {
	Label, Tick string // in full, and for the axis
	Clicks      int64
}

// Timeline is a series, over that of the period before.
type Timeline struct {
	Line, Area, Before string
	Levels, Ticks      []Mark
	Points             []Point
}

// Mark is a label on an axis.
type Mark struct {
	At   Percent
	Text string
}

// Point is a bucket with the strip in which the pointer picks it.
type Point struct {
	Bucket
	Before            *Bucket
	X, Y, Left, Width Percent
}

const levels, ticks = 4, 7

// NewTimeline needs at least one bucket.
func NewTimeline(series, before []Bucket) (t Timeline) {
	count := len(series)
	before = before[:min(len(before), count)]
	now, then := clicks(series), clicks(before)
	step := roundStep(slices.Max(slices.Concat(now, then)))
	top := step * levels
	t.Line, t.Before = path(now, count, top), path(then, count, top)
	t.Area = fmt.Sprintf("%sV100H%.2fZ", t.Line, float64(across(0, count)))
	for level := range int64(levels + 1) {
		t.Levels = append(t.Levels, Mark{100 - Of(level, levels), Compact(level * step)})
	}
	width, every := Of(1, int64(count-1)), (count+ticks-1)/ticks
	for i, bucket := range series {
		x := across(i, count)
		p := Point{Bucket: bucket, X: x, Y: 100 - Of(bucket.Clicks, top), Left: max(0, x-width/2)}
		p.Width = min(100, x+width/2) - p.Left
		if i < len(before) {
			p.Before = &before[i]
		}
		t.Points = append(t.Points, p)
		if i%every == 0 {
			t.Ticks = append(t.Ticks, Mark{x, bucket.Tick})
		}
	}
	return t
}

func clicks(buckets []Bucket) (values []int64) {
	for _, bucket := range buckets {
		values = append(values, bucket.Clicks)
	}
	return values
}

// roundStep returns the least round whole number of which the levels reach the peak.
func roundStep(peak int64) int64 {
	for magnitude := 1.0; ; magnitude *= 10 {
		for _, factor := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
			if step := factor * magnitude; step == math.Trunc(step) && step*levels >= float64(peak) {
				return int64(step)
			}
		}
	}
}

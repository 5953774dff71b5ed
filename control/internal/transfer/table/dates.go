package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/unicode/norm"

	"pipit/control/internal/analytics/calendar"
	"pipit/control/internal/transfer/option"
)

// DateOrder says how to read 01/02/2024.
type DateOrder string

// The orders. With none, only a date that has one reading is accepted.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// ErrAmbiguousDate is returned for a date whose day and month could be swapped.
var ErrAmbiguousDate = option.Errorf(
	"may have the day or the month first; say which with %s dmy or %[1]s mdy", option.DateOrder)

// Dates reads the ways in which people and programs write a time. time.Parse takes one layout at a time, and
// libraries that guess layouts pick an order for 01/02/2024 where this must ask.
type Dates struct {
	Order DateOrder
	Zone  *time.Location // of times that name none; UTC if nil
}

// maxSerial is the day number of the year 10000 in a spreadsheet.
const maxSerial = 2958466

const weekday = `^(?:[A-Z]{3,9},? )?`

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([/.-]) ?(\d{1,2})[/.-] ?(\d{4}|\d{2})\b`)
	yearFirst   = regexp.MustCompile(`^(\d{4})[/.年-] ?(\d{1,2})[/.月-] ?(\d{1,2})日?`)
	dayAndName  = regexp.MustCompile(
		weekday + `(\d{1,2})(?:ST|ND|RD|TH|\.)?[ -]([A-Z]{3,9})\.?,?[ -](\d{4}|\d{2})\b`)
	nameAndDay = regexp.MustCompile(weekday + `([A-Z]{3,9})\.? (\d{1,2})(?:ST|ND|RD|TH)?,? (\d{4})\b`)
	clock      = regexp.MustCompile(`^(?:(?:T|,? |,? AT )(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(AM|PM)?)?` +
		` ?(Z|UTC|GMT)?(?:([+-])(\d{1,2}):?(\d\d)?)?(?: UTC| \(.*\))?$`)
)

// Parse reads a date with an optional time, a Unix time, or a spreadsheet's day number.
func (d Dates) Parse(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t.UTC(), nil
	}
	clean := cleanDate(text)
	if number, err := strconv.ParseFloat(strings.Replace(clean, ",", ".", 1), 64); err == nil {
		if t, ok := d.fromNumber(number); ok {
			return t, nil
		}
	}
	var year, month, day int
	var date string
	if m := yearFirst.FindStringSubmatch(clean); m != nil {
		date, year, month, day = m[0], atoi(m[1]), atoi(m[2]), atoi(m[3])
	} else if m := numericDate.FindStringSubmatch(clean); m != nil {
		date, year, month, day = m[0], fullYear(m[4]), atoi(m[3]), atoi(m[1])
		order := cmp.Or(d.Order, OrderOf(text))
		if order == "" && day != month && day*month > 0 {
			return time.Time{}, fmt.Errorf("%q %w", text, ErrAmbiguousDate)
		} else if order == MonthFirst {
			day, month = month, day
		}
	} else if m := dayAndName.FindStringSubmatch(clean); m != nil {
		date, year, month, day = m[0], fullYear(m[3]), monthNumber(m[2]), atoi(m[1])
	} else if m := nameAndDay.FindStringSubmatch(clean); m != nil {
		date, year, month, day = m[0], atoi(m[3]), monthNumber(m[1]), atoi(m[2])
	}
	if t, ok := d.at(year, month, day, clean[len(date):]); ok { // with no date, month 0 fails here
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%.60q is not a date such as 2024-03-02 or 2024-03-02T10:04:05Z", text)
}

// OrderOf returns the order that a date proves, if it proves one.
func OrderOf(text string) DateOrder {
	switch m := numericDate.FindStringSubmatch(cleanDate(text)); {
	case m == nil:
		return ""
	case atoi(m[3]) > 12:
		return MonthFirst
	case atoi(m[1]) > 12, m[2] == ".": // no country writes the month first with dots
		return DayFirst
	}
	return ""
}

func (d Dates) at(year, month, day int, rest string) (time.Time, bool) {
	m := clock.FindStringSubmatch(rest)
	if m == nil {
		return time.Time{}, false
	}
	hour, minute, second, nanos := atoi(m[1]), atoi(m[2]), atoi(m[3]), atoi((m[4] + "000000000")[:9])
	if m[5] == "PM" && hour < 12 {
		hour += 12
	} else if m[5] == "AM" && hour == 12 {
		hour = 0
	}
	zone := cmp.Or(d.Zone, time.UTC)
	if m[6] != "" || m[7] != "" {
		zone = time.FixedZone("", atoi(m[7]+"1")*(atoi(m[8])*3600+atoi(m[9])*60))
	}
	_, realMonth, realDay := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Date()
	t := inZone(time.Date(year, time.Month(month), day, hour, minute, second, nanos, time.UTC), zone)
	return t, int(realMonth) == month && realDay == day && hour < 24 && minute < 60 && second < 60 && atoi(m[8]) < 24
}

// inZone returns when a zone's clocks show the date and time of shown, which is in UTC. A date keeps its beginning
// where a change of clocks skips or repeats midnight.
func inZone(shown time.Time, zone *time.Location) time.Time {
	year, month, day := shown.Date()
	hour, minute, second := shown.Clock()
	t := time.Date(year, month, day, hour, minute, second, shown.Nanosecond(), zone)
	if hour > 0 {
		return t.UTC()
	}
	first := calendar.FirstMoment(shown, zone)
	if t.Before(first) || calendar.BeginsDay(shown) {
		return first.UTC()
	}
	return t.UTC()
}

// fromNumber tells the kinds apart by size: their plausible ranges do not overlap.
func (d Dates) fromNumber(n float64) (time.Time, bool) {
	switch {
	case n >= 20000 && n < 100000:
		t, err := excelize.ExcelDateToTime(n, false)
		return inZone(t.Round(time.Second), cmp.Or(d.Zone, time.UTC)), err == nil
	case n >= 19700101 && n < 30000000 && n == math.Trunc(n):
		return d.at(int(n)/10000, int(n)/100%100, int(n)%100, "")
	case n >= 1e8 && n < 1e10:
		return time.UnixMilli(int64(math.Round(n * 1000))).UTC(), true
	case n >= 3e11 && n < 1e13:
		return time.UnixMilli(int64(n)).UTC(), true
	}
	return time.Time{}, false
}

func cleanDate(text string) string {
	return strings.ToUpper(strings.Join(strings.Fields(norm.NFKC.String(text)), " "))
}

func fullYear(digits string) int {
	year := atoi(digits)
	if len(digits) == 2 {
		year += 2000
	}
	return year
}

func monthNumber(name string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToUpper(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

// atoi reads digits that a pattern has matched. None is zero.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

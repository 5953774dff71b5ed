package shlinkrule

import (
	"errors"
	"strings"
	"time"
)

// ErrTime is for text in none of the forms.
var ErrTime = errors.New(
	"must be a date such as 2030-01-31, or a time with an offset such as 2030-01-31T18:00:00+01:00")

// ParseTime reads the forms of ISO 8601 that leave no doubt about the zone. A date starts at midnight UTC.
func ParseTime(text string) (time.Time, error) {
	// An offset's plus sign arrives as a space if it was not escaped.
	text = strings.Replace(text, " ", "+", 1)
	layouts := [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", time.DateOnly}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			t = t.UTC()
			if t.Year() >= 1970 && t.Year() < 9999 {
				return t, nil
			}
			return t, errors.New("must be in the years 1970 to 9998")
		}
	}
	return time.Time{}, ErrTime
}

package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	groupedNumber = regexp.MustCompile(
		`^([1-9]\d{0,2}(?:(?:,\d{2,3})*,\d{3}|(?:\.\d{3})+|(?:[ '’]\d{3})+))(?:[.,]0{1,2})?$`)
	plainNumber = regexp.MustCompile(`^\+?\d+([.,]\d+)?([eE][+-]?\d+)?$`)
	groupMarks  = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "")
)

// ParseCount reads a whole number that is not negative. As a count has no
// fraction, both 1,234 and 1.234 mean 1234.
func ParseCount(text string) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= 0 {
		return n, nil
	}
	clean := norm.NFKC.String(text)
	if m := groupedNumber.FindStringSubmatch(clean); m != nil {
		clean = groupMarks.Replace(m[1])
	}
	if plainNumber.MatchString(clean) {
		n, err := strconv.ParseFloat(strings.Replace(clean, ",", ".", 1), 64)
		if err == nil && n == math.Trunc(n) && n < 1<<53 {
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("%.60q is not a whole number such as 1234", text)
}

// ParseBool reads yes or no.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero", "是":
		return true, nil
	case "false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "否":
		return false, nil
	}
	return false, fmt.Errorf("%.60q is neither true nor false", text)
}

// Missing reports the ways of writing that a number or a date has no value.
func Missing(text string) bool {
	switch strings.ToLower(text) {
	case "", "-", "–", "—", "n/a", "na", "nan", "null", `\n`, "none", "never", "0000-00-00", "0000-00-00 00:00:00":
		return true
	}
	return false
}

// roundedNumber is how Excel saves a long number to CSV, with most of its digits gone.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$`)

// Spoilt says how a spreadsheet has lost a cell's value, or returns nil.
func (r Row) Spoilt(column int) error {
	value := r.Cell(column)
	switch value {
	case "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!",
		"#CALC!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#PYTHON!", "#GETTING_DATA":
		return fmt.Errorf("is the spreadsheet error %s", value)
	}
	if slices.Contains(r.rounded, column) {
		return fmt.Errorf("%s is a number that a spreadsheet has rounded to 15 digits; "+
			"format the column as text, and fill it again", value)
	}
	if len(value) < 24 && roundedNumber.MatchString(value) {
		return fmt.Errorf("%s is a number that a spreadsheet has rounded; "+
			"format the column as text, or use the xlsx file", value)
	}
	return nil
}

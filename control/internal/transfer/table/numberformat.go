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
)

// numberFormat is as much of a cell's format as changes what its number means.
type numberFormat struct {
	date    bool
	clock   bool // hours and minutes
	elapsed bool // hours that go on past 24
	digits  int  // to pad to with zeros, as for postcodes
	percent bool
	places  int // the decimals of a percentage
}

// literalPattern matches the parts of a format that are not placeholders.
var literalPattern = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)`)

var elapsedPattern = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)

// percentPattern finds a format's first section if that is a percentage, and its decimals.
var percentPattern = regexp.MustCompile(`^[^;.]*(?:\.([0#?]{0,30}))?[^;]*%`)

func loadFormats(book *workbook, part string) ([]numberFormat, error) {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := book.decode(part, &styles); err != nil {
		return nil, err
	}
	custom := map[int]numberFormat{9: {percent: true}, 10: {percent: true, places: 2}} // those two are built in
	for _, f := range styles.Custom {
		if strings.Trim(f.Code, "0") == "" {
			custom[f.ID] = numberFormat{digits: min(len(f.Code), 30)}
		} else {
			placeholders := literalPattern.ReplaceAllString(f.Code, "")
			if percent := percentPattern.FindStringSubmatch(placeholders); percent != nil {
				custom[f.ID] = numberFormat{percent: true, places: len(percent[1])}
				continue
			}
			custom[f.ID] = numberFormat{
				date: strings.ContainsAny(placeholders, "ydYD"), clock: strings.ContainsAny(placeholders, "hsHS"),
				elapsed: elapsedPattern.MatchString(f.Code),
			}
		}
	}
	formats := make([]numberFormat, len(styles.Cells))
	for i, style := range styles.Cells {
		f, found := custom[style.ID]
		if id := style.ID; !found { // the built-in dates and times, western and East Asian
			f.date = id >= 14 && id <= 17 || id == 22 || id >= 27 && id <= 31 || id == 36 || id >= 50 && id <= 58
			f.clock, f.elapsed = id >= 18 && id <= 21 || id >= 32 && id <= 35 || id == 45 || id == 47, id == 46
		}
		formats[i] = f
	}
	return formats, nil
}

// number spells a numeric cell: dates and times in ISO 8601, percentages as shown, and the rest in full, so
// that a phone number never becomes 1.2E+10.
func (w *workbook) number(stored, style string) string {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	var format numberFormat
	if i, err := strconv.Atoi(cmp.Or(style, "0")); err == nil && i >= 0 && i < len(w.formats) {
		format = w.formats[i]
	}
	if format.percent {
		scale := math.Pow10(format.places)
		return strconv.FormatFloat(math.Round(shown(value*100*scale))/scale, 'f', format.places, 64) + "%"
	}
	onlyTime := format.elapsed || format.clock && !format.date && value < 1
	if onlyTime && value >= 0 && value < maxSerial {
		seconds := int64(math.Round(value * 24 * 60 * 60))
		return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), ":00")
	}
	if (format.date || format.clock) && value < maxSerial {
		if date, err := excelize.ExcelDateToTime(value, w.date1904); err == nil {
			if value == math.Trunc(value) {
				return date.Format(time.DateOnly)
			}
			return date.Round(time.Second).Format(time.DateTime)
		}
	}
	if strings.Trim(stored, "0123456789") != "" {
		return strconv.FormatFloat(shown(value), 'f', -1, 64)
	}
	return strings.Repeat("0", max(0, format.digits-len(stored))) + stored
}

// keptDigits is how many digits of a number Excel keeps.
const keptDigits = 15

// shown drops the binary noise after those digits.
func shown(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', keptDigits-1, 64), 64)
	return value
}

// lostDigits reports a whole number that has only zeros after the digits that Excel keeps.
func lostDigits(number string) bool {
	digits := strings.TrimLeft(number, "-0")
	return len(digits) > keptDigits && !strings.Contains(digits, ".") && strings.Trim(digits[keptDigits:], "0") == ""
}

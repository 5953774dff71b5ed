package money

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Mark is what stands before the decimals: '.' or ','. Zero is unknown.
type Mark byte

// MarkNamed returns the mark called point or comma, and no mark for any other name.
func MarkNamed(name string) Mark { return map[string]Mark{"point": '.', "comma": ','}[name] }

// These errors end a sentence about an amount whose writer must say more.
var (
	ErrWhichCurrency = errors.New("does not say which currency it is in")
	ErrWhichMark     = errors.New("may have thousands or decimals after its mark")
)

// Written is an amount as a person wrote it, with its currency settled. Its number may have two readings.
type Written struct {
	Currency string
	text     string
	number   string // digits and marks, with ' for every mark that can only group
	negative bool
}

var (
	// The parts are a sign, a symbol, a sign, the number, a sign, a symbol.
	writtenForm = regexp.MustCompile(`^([-+]?) ?([^\d()+-]*?) ?([-+]?)([.,]?\d(?:[\d., ']*\d)?)(-?) ?([^\d()+-]*)$`)
	// Thousands are grouped by threes, or in India by twos before the last three.
	wholeForm = regexp.MustCompile(`^(?:\d*|[1-9]\d{0,2}(?:'\d{3})+|[1-9]\d?(?:'\d\d)+'\d{3})$`)
	// Swiss and German prices end in a dash where they have no cents. Before a digit, a dash is a minus.
	noCents    = regexp.MustCompile(`[.,][-–]+(\D*)$`)
	spellings  = strings.NewReplacer("−", "-", "’", "'", "円", "JPY")
	groupMarks = strings.NewReplacer(".", "'", ",", "'")
)

// Read takes an amount such as 1.234,50 € or $1,234.50. stated is the currency that the amount is known to be in, if
// any; a symbol that contradicts it is refused.
func Read(text, stated string) (Written, error) {
	clean := spellings.Replace(strings.Join(strings.Fields(norm.NFKC.String(text)), " "))
	clean = noCents.ReplaceAllString(clean, "$1")
	inner, opened := strings.CutPrefix(clean, "(")
	inner, closed := strings.CutSuffix(inner, ")")
	m := writtenForm.FindStringSubmatch(inner)
	if m == nil || opened != closed {
		return Written{}, fmt.Errorf("%.60q is not an amount such as 1234.50", text)
	}
	w := Written{
		text: text, number: strings.ReplaceAll(m[4], " ", "'"),
		negative: opened || strings.Contains(m[1]+m[3]+m[5], "-"),
	}
	var err error
	w.Currency, err = currencyOf(stated, m[2], m[6])
	if err != nil {
		return w, fmt.Errorf("%.60q %w", text, err)
	}
	return w, nil
}

// Proves returns the decimal mark, if the number can be read with only one.
func (w Written) Proves() Mark {
	_, _, byPoint := w.split('.')
	_, _, byComma := w.split(',')
	switch {
	case byPoint && !byComma:
		return '.'
	case byComma && !byPoint:
		return ','
	}
	return 0
}

// split cuts the number at a decimal mark, and reports whether it is well formed so.
func (w Written) split(mark Mark) (whole, decimals string, ok bool) {
	whole, decimals, _ = strings.Cut(w.number, string(rune(mark)))
	whole = groupMarks.Replace(whole)
	// Nobody writes thousandths of a currency that has no decimals.
	ok = wholeForm.MatchString(whole) && !strings.ContainsAny(decimals, ".,'") &&
		(len(decimals) != 3 || digits(w.Currency) > 0)
	return strings.ReplaceAll(whole, "'", ""), decimals, ok
}

// Amount reads the number. usual is the mark to go by where it has two readings, as 1.234 has.
func (w Written) Amount(usual Mark) (Amount, error) {
	mark := cmp.Or(w.Proves(), usual)
	whole, decimals, ok := w.split(cmp.Or(mark, '.'))
	places := digits(w.Currency)
	switch {
	case !ok:
		return Amount{}, fmt.Errorf("%.60q is not an amount such as 1234.50", w.text)
	case mark == 0 && strings.ContainsAny(w.number, ".,"):
		return Amount{}, fmt.Errorf("%.60q %w", w.text, ErrWhichMark)
	case len(strings.TrimRight(decimals, "0")) > places:
		return Amount{}, fmt.Errorf("%.60q has more decimals than %s, which has %d", w.text, w.Currency, places)
	}
	minor, err := strconv.ParseInt("0"+whole+(decimals + "0000")[:places], 10, 64)
	if err != nil || minor > Max {
		return Amount{}, fmt.Errorf("%.60q is more than the limit of %s", w.text, Amount{w.Currency, Max})
	}
	if w.negative {
		minor = -minor
	}
	return Amount{w.Currency, minor}, nil
}

// Parse reads an amount that stands alone, and so must name its currency.
func Parse(text string) (Amount, error) {
	w, err := Read(text, "")
	if err != nil {
		return Amount{}, err
	}
	return w.Amount(0)
}

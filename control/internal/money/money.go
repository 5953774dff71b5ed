package money

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bojanz/currency"
	"github.com/dustin/go-humanize"

	"pipit/control/internal/plumbing/problem"
)

// Max is the largest amount that is taken, in minor units. Sums of many such stay far below an overflow.
const Max = 10_000_000_000_000

// Amount is money in one currency.
type Amount struct {
	Currency string `json:"currency" example:"EUR" doc:"An ISO 4217 code."`
	Amount   int64  `json:"amount" example:"1250" doc:"In minor units: cents of EUR, yen of JPY, thousandths of KWD."`
}

// Code returns a currency's code as it is stored, and reports whether ISO 4217 has it.
func Code(typed string) (string, bool) {
	code := strings.ToUpper(strings.TrimSpace(typed))
	_, known := currency.GetDigits(code)
	return code, known
}

// Check puts the currency in upper case, and refuses what cannot be paid. prefix comes before the fields' names.
func (a *Amount) Check(prefix string) error {
	code, known := Code(a.Currency)
	switch {
	case code == "":
		return problem.Invalid(prefix+"currency", "is required: an ISO 4217 code such as EUR")
	case !known:
		return problem.Invalid(prefix+"currency", "%.20q is not an ISO 4217 code such as EUR", a.Currency)
	}
	a.Currency = code
	return problem.CheckRange(prefix+"amount", a.Amount, 0, Max)
}

// digits is how many decimals a currency has.
func digits(code string) int {
	n, _ := currency.GetDigits(code)
	return int(n)
}

// Decimal writes the amount in major units for a program or a spreadsheet, such as 1234.50.
func (a Amount) Decimal() string { return strings.ReplaceAll(a.grouped(), ",", "") }

// String writes the amount for a reader, such as 1,234.50 EUR.
func (a Amount) String() string { return a.grouped() + " " + a.Currency }

func (a Amount) grouped() string {
	if a.Amount < 0 {
		return "-" + Amount{a.Currency, -a.Amount}.grouped()
	}
	places := digits(a.Currency)
	if places == 0 {
		return humanize.Comma(a.Amount)
	}
	unit := int64(math.Pow10(places))
	return fmt.Sprintf("%s.%0*d", humanize.Comma(a.Amount/unit), places, a.Amount%unit)
}

// Sum is money in any number of currencies, in the order of their codes. They are never added together.
type Sum []Amount

func (s Sum) find(code string) (int, bool) {
	return slices.BinarySearchFunc(s, code, func(a Amount, code string) int { return cmp.Compare(a.Currency, code) })
}

// Plus returns the sum with an amount added, and leaves s as it was.
func (s Sum) Plus(a Amount) Sum {
	at, found := s.find(a.Currency)
	s = slices.Clone(s)
	if !found {
		return slices.Insert(s, at, a)
	}
	s[at].Amount += a.Amount
	return s
}

// In returns the part of the sum that is in a currency.
func (s Sum) In(code string) int64 {
	if at, found := s.find(code); found {
		return s[at].Amount
	}
	return 0
}

// String lists the amounts, such as 12.00 EUR, 300 JPY.
func (s Sum) String() string {
	parts := make([]string, len(s))
	for i, a := range s {
		parts[i] = a.String()
	}
	return strings.Join(parts, ", ")
}

// MarshalJSON writes no money as an empty list.
func (s Sum) MarshalJSON() ([]byte, error) {
	if len(s) == 0 {
		return []byte("[]"), nil
	}
	return json.Marshal([]Amount(s))
}

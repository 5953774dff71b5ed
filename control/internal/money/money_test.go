package money_test

import (
	"fmt"
	"strings"
	"testing"

	"pipit/control/internal/money"
)

func TestAmountsAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		text, stated string
		usual        money.Mark
		want         string // the amount, or part of the refusal
	}{
		{"1.234,50 €", "", 0, "123450 EUR"}, {"$1,234.50", "USD", 0, "123450 USD"}, {"$1,234.50", "cad", 0, "123450 CAD"},
		{"1\u202f234,5\u00a0EUR", "", 0, "123450 EUR"}, {"CHF 1’234.–", "", 0, "123400 CHF"}, {"£.99", "", 0, "99 GBP"},
		{"US$ 12", "", 0, "1200 USD"}, {"$12.00 AUD", "", 0, "1200 AUD"}, {"R$ 9,90", "", 0, "990 BRL"},
		{"₹12,34,567.00", "", 0, "123456700 INR"}, {"12,50 zł", "", 0, "1250 PLN"}, {"99 kr.", "DKK", 0, "9900 DKK"},
		{"￥１，２３４", "JPY", 0, "1234 JPY"}, {"1.234", "JPY", '.', "1234 JPY"}, {"1500.00", "JPY", 0, "1500 JPY"},
		{"1,234.567", "KWD", 0, "1234567 KWD"}, {"0.250", "KWD", 0, "250 KWD"}, {"1.234", "KWD", '.', "1234 KWD"},
		{"12.5000", "EUR", 0, "1250 EUR"}, {"1.234.567", "EUR", 0, "123456700 EUR"}, {"1,234", "€", '.', "123400 EUR"},
		{"-€5", "", 0, "-500 EUR"}, {"(5.00)", "USD", 0, "-500 USD"}, {"5,00- €", "", 0, "-500 EUR"},
		{"1990", "HUF", 0, "199000 HUF"}, {"Fr.-50.00", "CHF", 0, "-5000 CHF"}, {"kr.-50,-", "DKK", 0, "-5000 DKK"},
		{"Fr. 50.--", "CHF", 0, "5000 CHF"}, {"50,- €", "", 0, "5000 EUR"}, {"5.-50", "EUR", 0, "not an amount"},

		{"$1,234.50", "", 0, "which currency"}, {"12.50", "", 0, "which currency"}, {"¥100", "", 0, "which currency"},
		{"1.234", "EUR", 0, "thousands or decimals"}, {"1,234", "KWD", 0, "thousands or decimals"},
		{"12 €", "USD", 0, "does not fit USD"}, {"12 XYZ", "", 0, `"XYZ"`}, {"12", "EURR", 0, `"EURR"`},
		{"12k", "EUR", 0, "symbol"}, {"12.345", "EUR", '.', "more decimals"}, {"12.5", "JPY", 0, "more decimals"},
		{"1,2,3", "EUR", 0, "not an amount"}, {"1.2E+3", "EUR", 0, "not an amount"}, {"12 50", "EUR", 0, "not an amount"},
		{"(5", "EUR", 0, "not an amount"}, {"free", "EUR", 0, "not an amount"}, {"10-20", "EUR", 0, "not an amount"},
		{"99999999999999999999", "EUR", 0, "limit"},
	} {
		var amount money.Amount
		written, err := money.Read(c.text, c.stated)
		if err == nil {
			amount, err = written.Amount(c.usual)
		}
		got := fmt.Sprint(amount.Amount, " ", amount.Currency)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %s, %v; want %s", c.text, c.stated, got, err, c.want)
		}
	}
}

func TestASumKeepsCurrenciesApart(t *testing.T) {
	var sum money.Sum
	for _, a := range []money.Amount{
		{Currency: "JPY", Amount: 1500}, {Currency: "EUR", Amount: 123455},
		{Currency: "KWD", Amount: -5}, {Currency: "EUR", Amount: -5},
	} {
		sum = sum.Plus(a)
	}
	if got, want := sum.String(), "1,234.50 EUR, 1,500 JPY, -0.005 KWD"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if sum[0].Decimal() != "1234.50" || sum.In("JPY") != 1500 || sum.In("USD") != 0 {
		t.Errorf("%#v gives %s and %d yen", sum, sum[0].Decimal(), sum.In("JPY"))
	}
}

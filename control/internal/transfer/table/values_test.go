package table

import (
	"testing"
	"time"
)

func TestSpellingsOfADate(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-03-22T14:04:05Z": {
			"2024-03-22T14:04:05Z", "2024-03-22T14:04:05.000Z", "2024-03-22T15:04:05+0100", "2024-03-22 19:34:05+05:30",
			"2024-03-22 09:04:05-05", "2024-03-22 14:04:05 +0000 UTC", "2024/3/22 14:04:05", "2024年3月22日 14:04:05",
			"22.03.2024 14:04:05", "22/03/2024 14:04:05", "3/22/24 2:04:05\u202fPM", "22 Mar 2024 14:04:05",
			"Fri, 22 Mar 2024 14:04:05 GMT", "March 22nd, 2024 at 2:04:05 pm", "Fri Mar 22 2024 15:04:05 GMT+0100 (CET)",
			"1711116245", "1711116245000", "1.711116245E9", "45373.586168981", "45373,586168981",
		},
		"2024-03-02T00:00:00Z": {"2024-03-02", "02.03.2024", "2-Mar-24", "20240302", "45353", "2024-03-02 12:00 AM"},
		"2024-03-03T00:00:00Z": {"03/03/2024"},
	} {
		for _, text := range spellings {
			if got, err := (Dates{}).Parse(text); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q gives %v (%v), want %s", text, got, err, want)
			}
		}
	}
	for _, text := range []string{"yesterday", "2023-02-29", "31/31/2024", "2024-03-02 25:00", "2024-03-02 10:00 CST", "2024", "NaN"} {
		_, err := Dates{}.Parse(text)
		wantError(t, err, "is not a date")
	}
}

func TestOrderAndZoneSettleADate(t *testing.T) {
	_, err := Dates{}.Parse("01/02/2024")
	wantError(t, err, "--date-order")
	east := time.FixedZone("", 8*3600)
	for want, dates := range map[string]Dates{
		"2024-02-01 10:00:00": {Order: DayFirst},
		"2024-01-02 02:00:00": {Order: MonthFirst, Zone: east},
	} {
		if got, err := dates.Parse("01/02/2024 10:00"); err != nil || got.Format(time.DateTime) != want {
			t.Errorf("got %v (%v), want %s", got, err, want)
		}
	}
}

func TestSpellingsOfACount(t *testing.T) {
	for _, text := range []string{"1234", "1,234", "1.234", "1\u00a0234", "1'234", "1234.0", "1234,00", "1.234,0", "1.234E+03", "１２３４"} {
		if got, err := ParseCount(text); got != 1234 || err != nil {
			t.Errorf("%q gives %d (%v)", text, got, err)
		}
	}
	for _, text := range []string{"-1", "12.5", "1.2k", "about 12", "Inf", "1e99", "#REF!", "1,234.567"} {
		_, err := ParseCount(text)
		wantError(t, err, "not a whole number")
	}
}

package dashboard

import (
	"testing"
	"time"

	"pipit/control/internal/reports"
	"pipit/shared/zone"
)

func TestPeriodsAreWholeDaysOfTheViewersZone(t *testing.T) {
	berlin, err := zone.Load("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2030, 4, 2, 10, 20, 30, 0, berlin) // two days after the clocks went forward
	for _, c := range []struct{ name, from, to, want, before string }{
		{"today", "", "", "2030-04-02T00:00:00+02:00 ", "2030-04-01T00:00:00+02:00 2030-04-01T10:30:00+02:00"},
		{"24h", "", "", "2030-04-01T11:00:00+02:00 ", "2030-03-31T11:00:00+02:00 2030-04-01T10:30:00+02:00"},
		{"7d", "", "", "2030-03-27T00:00:00+01:00 ", "2030-03-20T00:00:00+01:00 2030-03-26T10:30:00+01:00"},
		{"custom", "2030-03-31", "2030-03-31", "2030-03-31T00:00:00+01:00 2030-04-01T00:00:00+02:00", "2030-03-30T00:00:00+01:00 2030-03-31T00:00:00+01:00"},
		{"custom", "2030-04-02", "2030-04-02", "2030-04-02T00:00:00+02:00 2030-04-03T00:00:00+02:00", "2030-04-01T00:00:00+02:00 2030-04-01T10:30:00+02:00"},
	} {
		p, err := choosePeriod(c.name, c.from, c.to, now)
		got, before := p.of(reports.Question{}), p.before(now).of(reports.Question{})
		if err != nil || got.From+" "+got.To != c.want || before.From+" "+before.To != c.before {
			t.Errorf("%s: %s to %s, against %s to %s, %v", c.name, got.From, got.To, before.From, before.To, err)
		}
	}
}

// In Santiago, 8 September 2024 began at 01:00.
func TestAPeriodBeginsWithItsDateWhereThatHasNoMidnight(t *testing.T) {
	santiago, err := zone.Load("America/Santiago")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2024, 9, 8, 12, 0, 0, 0, santiago)
	for _, name := range []string{"today", "custom"} {
		p, err := choosePeriod(name, "2024-09-08", "2024-09-08", now)
		got := p.from.Format(time.DateTime) + ", " + p.before(now).from.Format(time.DateTime)
		if err != nil || got != "2024-09-08 01:00:00, 2024-09-07 00:00:00" {
			t.Errorf("%s and the period before it begin at %s (%v)", name, got, err)
		}
	}
}
